/* The first way in: calls through the loader, to a shared runtime, driver or library.
 *
 * The shim exports no name of CUDA's, so the loader binds and refuses just what it would without
 * it. Each module's import slots are then pointed at the thunk for the function that they lead to.
 */
#pragma once

#include "intercept/hooks.h"
#include "modules/modules.h"

/* Rebinds a module that the dlopen of `root` is loading. Needs the lock, and the loader's. */
void imports_rebind(struct module *module, struct module *root);

/* The same for its CUDA calls alone, at any time after its dlopen. Needs the lock. */
void imports_rebind_loaded(struct module *module);

/* After a call through a slot that the loader has bound on the way. */
void imports_settle(void **slot);

/* Whether some slot of the module leads to CUDA past the shim. Needs the lock. */
bool imports_pass_shim(struct module *module);
