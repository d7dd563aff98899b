/* Keeps the start of what the driver writes to stderr. Nothing else tells which assertion has
 * failed in a kernel. */
#pragma once

#include "modules/modules.h"

/* What the module's slot for this name is to lead to, or NULL. */
void *driver_text_replacement(const struct module *module, const char *name);
