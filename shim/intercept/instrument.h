/* Decides when a module is patched and rebound: after relocation, before any of its code runs. */
#pragma once

#include <stdint.h>

/* The module at this address is about to run its constructors. Instruments it and all that were
 * loaded with it. */
void instrument_starting_module(uintptr_t address);

/* The program is about to look into the module at this address. If that was loaded without notice,
 * rebinds it and its dependencies now. */
void instrument_opened_module(uintptr_t address);

/* Flags the modules that were loaded without notice, and whose calls may be missed. Needs the lock.
 */
void instrument_flag_missed(void);

/* Notes the modules whose calls a late shim misses, because they were loaded without notice. Call
 * it without the lock. */
void instrument_note_blind_spots(void);
