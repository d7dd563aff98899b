/* The gate flags, for the commands that take them. */
#pragma once

#include "cli/options.h"
#include "gate/gate.h"

bool gate_is_asked_for(const struct options *options);

/* Reads the files that the flags name. Where a flag is absent, its variable stands in for it. Ends
 * the command on any mistake. */
struct gate gate_from_options(const struct options *options);

/* Likewise, for commands that take no other gate flag. NULL if there are none. */
struct suppressions *suppressions_from_options(const struct options *options);
