/* All that the rest of the shim needs to know about the processor and its calling convention. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "api/api.h"
#include "format.h"
#include "x86_64/limits.h"

#define ARCH_DLSYM_VERSION "GLIBC_2.2.5"

enum {
    ARCH_REGISTER_WORDS = 6,
    ARCH_DWARF_FP = 6,
    ARCH_DWARF_SP = 7,
    ARCH_DWARF_RETURN = 16,
    ARCH_RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    ARCH_RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
    ARCH_RELOCATION_DATA = R_X86_64_64,
};

/* A hooked call, as entry.S leaves it on the stack. */
struct call_frame {
    uint64_t registers[ARCH_REGISTER_WORDS];
    uintptr_t frame_pointer;
    uintptr_t return_address;
    uint64_t stack[];
};

extern const char hook_thunks[THUNK_COUNT][THUNK_BYTES];
extern const char hook_return[]; /* On the stack for as long as a hooked call lasts. */
void *hook_dlsym(void *handle, const char *name);

/* Numbered from 1. Only the low half of an `int` is meaningful. */
static inline uint64_t call_argument(const struct call_frame *call, unsigned number) {
    return number <= ARCH_REGISTER_WORDS ? call->registers[number - 1]
                                         : call->stack[number - 1 - ARCH_REGISTER_WORDS];
}

static inline void *call_pointer(const struct call_frame *call, unsigned number) {
    return (void *)call_argument(call, number);
}

/* Makes the same call to `target`. Reads no more of the stack than the call has arguments on it,
 * because a fibre's stack may end right there. */
static inline uint64_t call_forward(const struct call_frame *call, void *target, unsigned words) {
    typedef uint64_t word;
    const word *r = call->registers;
    if (words <= ARCH_REGISTER_WORDS)
        return ((word(*)(word, word, word, word, word, word))target)(r[0], r[1], r[2], r[3], r[4],
                                                                     r[5]);
    struct spilled {
        word words[API_MAX_WORDS - ARCH_REGISTER_WORDS];
    } spilled = {0};
    for (unsigned i = 0; i < words - ARCH_REGISTER_WORDS; i++)
        spilled.words[i] = ((const volatile word *)call->stack)[i]; /* quicker than a memcpy */
    return ((word(*)(word, word, word, word, word, word, struct spilled))target)(
        r[0], r[1], r[2], r[3], r[4], r[5], spilled);
}

/* Arguments 2 to 5, where they hold two dim3. Each takes two registers. */
static inline struct launch_shape call_dim3_pair(const struct call_frame *call) {
    const uint64_t *r = call->registers;
    return (struct launch_shape){{(uint32_t)r[1], (uint32_t)(r[1] >> 32), (uint32_t)r[2]},
                                 {(uint32_t)r[3], (uint32_t)(r[3] >> 32), (uint32_t)r[4]}};
}

static inline uint64_t arch_cycle_counter(void) {
    return __builtin_ia32_rdtsc();
}

/* Entry patching. */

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
