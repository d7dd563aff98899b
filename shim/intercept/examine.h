/* Decides when a module is patched and rebound: after relocation, before any of its code runs. */
#pragma once

#include <stdint.h>

/* The module at this address is about to run its constructors. Examines it and all that were
 * loaded with it. */
void examine_starting_module(uintptr_t address);

/* Flags the static runtimes that were loaded without notice. Needs the lock. */
void examine_flag_missed(void);
