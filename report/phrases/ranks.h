/* The sentences about the ranks of a job. */
#pragma once

#include "analysis/ranks.h"

const char *phrase_marked_ranks(const struct ranks *ranks); /* ranks 2, 5 */
const char *phrase_ranks(const struct ranks *ranks);        /* whether one holds up the others */
