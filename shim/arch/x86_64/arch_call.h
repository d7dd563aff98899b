/* A hooked call under the System V calling convention: its arguments, and how to forward it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch_layout.h"
#include "common/api.h"
#include "common/format.h"
#include "common/hot.h"

enum { ARCH_REGISTER_WORDS = 6, MAX_STACK_WORDS = 8, MAX_SCOPE_WORDS = 24 };

/* A hooked call, as entry.S leaves it on the stack. */
struct call_frame {
    uint64_t registers[ARCH_REGISTER_WORDS];
    uintptr_t frame_pointer;
    uintptr_t return_address;
    uint64_t stack[];
};

struct native_frame {
    uintptr_t return_address;
    uintptr_t stack_pointer; /* where the frame's own data begins */
};

/* The caller's stack pointer, as it will be when the call has returned. */
static inline uintptr_t call_stack_pointer(const struct call_frame *call) {
    return (uintptr_t)call->stack;
}

extern const char hook_thunks[THUNK_COUNT][THUNK_BYTES];
void *hook_dlsym(void *handle, const char *name);
extern char hook_backward[], hook_tensor_usage[], hook_tensor_failure[];

/* One of these is on the stack for as long as a recorded call lasts. */
extern const char hook_return[], getter_return[];

/* How many words a call's arguments take. A large struct goes on the stack although registers are
 * free, and so all of those count. */
static inline unsigned call_words(const struct api *api) {
    return api->struct_bytes ? ARCH_REGISTER_WORDS + api->struct_bytes / sizeof(uint64_t)
                             : api->words;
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

/* The `struct_bytes` of the structs that a call takes by value. */
static inline const void *call_structs(const struct call_frame *call) {
    return call->stack;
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
    word s[MAX_STACK_WORDS] = {0};
    _Static_assert(sizeof s == 8 * sizeof *s, "all are passed below");
    for (unsigned i = 0; i < words - ARCH_REGISTER_WORDS; i++)
        s[i] = ((const volatile word *)call->stack)[i]; /* quicker than a memcpy */
    return ((word(*)(word, word, word, word, word, word, word, word, word, word, word, word, word,
                     word))target)(r[0], r[1], r[2], r[3], r[4], r[5], s[0], s[1], s[2], s[3], s[4],
                                   s[5], s[6], s[7]);
}

/* The same for up to MAX_SCOPE_WORDS. */
static inline uint64_t call_forward_many(const struct call_frame *call, void *target,
                                         unsigned words) {
    /* A struct this large is passed on the stack, just as that many more arguments would be. */
    struct stack_words {
        uint64_t words[MAX_SCOPE_WORDS - ARCH_REGISTER_WORDS];
    } rest = {{0}};
    typedef uint64_t word;
    const word *r = call->registers;
    for (unsigned i = 0; i + ARCH_REGISTER_WORDS < words; i++)
        rest.words[i] = ((const volatile word *)call->stack)[i];
    return ((word(*)(word, word, word, word, word, word, struct stack_words))target)(
        r[0], r[1], r[2], r[3], r[4], r[5], rest);
}

/* Arguments 2 to 5, where they hold two dim3. Each takes two registers. */
static inline struct launch_shape call_dim3_pair(const struct call_frame *call) {
    const uint64_t *r = call->registers;
    return (struct launch_shape){{(uint32_t)r[1], (uint32_t)(r[1] >> 32), (uint32_t)r[2]},
                                 {(uint32_t)r[3], (uint32_t)(r[3] >> 32), (uint32_t)r[4]}};
}
