/* What `cudaspy inspect` shares with `cudaspy baseline`. */
#pragma once

#include "cli/options.h"
#include "gate/gate.h"

/* The report on the kernels of the files that the operands name. */
struct report *inspect_operands(const struct options *options, const struct gate *gate);
