/* Diverts a function by overwriting its first instructions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DETOUR_BYTES = 64, DETOUR_REACH = INT32_MAX };

/* The size of the whole instructions that a jump at `entry` would overwrite, or 0 unless all of
 * them can run elsewhere. */
size_t detour_prologue_size(const uint8_t *entry, size_t function_size);

/* Moves the prologue to `detour`, DETOUR_BYTES within reach of `entry`, and returns the address
 * that calls the original function. */
void *detour_move_prologue(uint8_t *detour, const uint8_t *entry, size_t prologue_size);

/* Makes `detour` lead to `thunk`. */
void detour_aim(uint8_t *detour, const void *thunk);

/* Makes `entry` jump to `detour`. */
void detour_divert(uint8_t *entry, const uint8_t *detour);

/* Whether this is a lazy binding that says by itself which import it is for, so that it can be
 * called from anywhere. That of mold relies on a register instead. */
bool detour_is_lazy_binding(const uint8_t *code);
