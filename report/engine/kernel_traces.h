/* A place in device code, as a trace like that of a call. */
#pragma once

#include "engine/inspection.h"

/* The inlined functions around the flaw, and in a run the stack of the launch. Its site is the
 * innermost line that is not NVIDIA's. If all are, the site has ORIGIN_CUDA. */
const struct trace *kernel_trace_of(struct symbolizer *symbolizer,
                                    const struct inspected_function *inspected,
                                    const struct placed_flaw *placed);

/* As name_from_symbol(), but for a function on the device. */
const char *kernel_name_of_symbol(const char *symbol);

/* By its name. Such a kernel may still run a functor of the user's. */
bool kernel_is_from_nvidia_templates(const char *name);
