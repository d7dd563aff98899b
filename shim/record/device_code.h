/* Keeps the device code that is compiled or loaded at run time in the profile, up to a limit, since
 * no file of the program's holds it. */
#pragma once

#include "record/observation.h"

/* For any call on the long path. `function` is the library's own. */
void device_code_keep(const struct observation *seen, const void *function);

/* In a forked child. */
void device_code_abandon(void);
