/* When Python finalises, it frees the states and frames of its daemon threads, which may be in the
 * shim and reading them. So the interpreter's free() first lets those threads finish. */
#pragma once

#include "modules/modules.h"

/* Whether this is the import to stand in front of. */
bool finalisation_watches(const struct module *module, const char *name);

/* Whether a slot that leads to `free` may lead to finalisation_free(). Needs the lock. */
bool finalisation_attach(void *free);

void finalisation_free(void *memory);
