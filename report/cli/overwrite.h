/* A forgotten file name makes -o take the next argument, which may have taken hours to record. */
#pragma once

#include "cli/options.h"

/* Ends the command if -o names a profile, a binary, one of its own inputs, or a baseline that it is
 * not there to renew. */
void overwrite_refuse_inputs(const struct verb *verb, const struct options *options);
