/* All that the rest of the shim needs to know about the processor and its calling convention. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "api/api.h"
#include "base/hot.h"
#include "format.h"
#include "x86_64/layout.h"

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
void *hook_dlsym(void *handle, const char *name);

/* One of these is on the stack for as long as a recorded call lasts. */
extern const char hook_return[], getter_return[];

/* Tells one nested call from another: by its hook, its caller, and its depth beneath `outer`. */
static inline uint64_t call_nesting_key(const struct call_frame *call, const void *outer,
                                        const void *hook) {
    uintptr_t depth = (uintptr_t)outer - (uintptr_t)&call->return_address;
    return (depth + (uintptr_t)hook) * NESTING_MULTIPLIER ^ call->return_address;
}

/* Numbered from 1. Only the low half of an `int` is meaningful. */
static inline uint64_t call_argument(const struct call_frame *call, unsigned number) {
    return number <= ARCH_REGISTER_WORDS ? call->registers[number - 1]
                                         : call->stack[number - 1 - ARCH_REGISTER_WORDS];
}

/* For an argument that is known to be among the first six. */
static inline uint64_t call_register(const struct call_frame *call, size_t number) {
    return call->registers[number - 1];
}

static inline void *call_pointer(const struct call_frame *call, unsigned number) {
    return (void *)call_argument(call, number);
}

/* Makes the same call to `target`. Reads no more of the stack than the call has arguments on it,
 * because a fibre's stack may end right there. */
ALWAYS_INLINE uint64_t call_forward(const struct call_frame *call, void *target, unsigned words) {
    typedef uint64_t word;
    const word *r = call->registers;
    if (__builtin_constant_p(words) && words <= 3)
        return ((word(*)(word, word, word))target)(r[0], r[1], r[2]);
    if (LIKELY(words <= ARCH_REGISTER_WORDS))
        return ((word(*)(word, word, word, word, word, word))target)(r[0], r[1], r[2], r[3], r[4],
                                                                     r[5]);
    word s[API_MAX_WORDS - ARCH_REGISTER_WORDS] = {0};
    _Static_assert(sizeof s == 8 * sizeof *s, "all are passed below");
    for (unsigned i = 0; i < words - ARCH_REGISTER_WORDS; i++)
        s[i] = ((const volatile word *)call->stack)[i]; /* quicker than a memcpy */
    return ((word(*)(word, word, word, word, word, word, word, word, word, word, word, word, word,
                     word))target)(r[0], r[1], r[2], r[3], r[4], r[5], s[0], s[1], s[2], s[3], s[4],
                                   s[5], s[6], s[7]);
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
