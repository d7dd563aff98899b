/* What kind of work a call gives the GPU. */
#pragma once

#include "costs/costs.h"

/* "matmul", "convolution", "attention", "elementwise", "reduction", "layout", "copy", "collective",
 * "graph" or "other". */
const char *work_class(struct symbolizer *symbolizer, const struct charge *charge);
