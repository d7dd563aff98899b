/* Finds the two functions through which PyTorch's allocator tells its profiler of each tensor, and
 * of each request that it cannot meet. It calls them whether or not a profiler is on. */
#pragma once

#include "modules/modules.h"

enum tensor_report { REPORT_USAGE, REPORT_FAILURE, TENSOR_REPORTS };

/* The real ones. */
extern void *tensors_reporters[TENSOR_REPORTS];

/* Whether the module's slot for this name is one to take. The names spell out the parameters. */
bool tensors_watches(const struct module *module, const char *name);

/* What the slot is to lead to instead of this definition, or NULL. These need the lock. */
void *tensors_attach(struct module *module, const char *name, void *definition);
void tensors_forget(const struct module *module);
