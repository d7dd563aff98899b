/* The table of a job's ranks, in each format that has it. */
#pragma once

#include "analysis/ranks.h"
#include "base/json_values.h"
#include "render/output.h"

const char *phrase_marked_ranks(const struct ranks *ranks); /* ranks 2, 5 */

/* Both are null unless there are several ranks. The second is for the page. */
json_t *json_ranks(const struct ranks *ranks);
json_t *html_ranks(const struct ranks *ranks);

/* Beyond `limit`, they show the marked ranks and the first of the others. */
void text_put_ranks(struct output *out, const struct ranks *ranks, size_t limit);
void markdown_put_ranks(FILE *file, const struct ranks *ranks, size_t limit,
                        const char *(*plain)(const char *));
