/* The second way in: diverts the entries of a statically linked runtime. */
#pragma once

#include "modules/modules.h"

/* Whether the module imports what every copy of NVIDIA's runtime does. */
bool patch_suspects_runtime(const struct module *module);

/* None of the module's code may have run yet. Needs the lock. What cannot be patched is left as it
 * is and noted in the module's flags. */
void patch_module(struct module *module);
