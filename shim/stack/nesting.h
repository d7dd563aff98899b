/* Lets entry.S recognise a nested call that it has seen before, without the stack cache.
 *
 * The thread's mark says that a hooked call is in progress, but an exception or a longjmp leaves it
 * behind. So a call counts as the same only if the same instruction makes it, just as far beneath
 * the mark, and the next three return addresses agree too. That mostly reaches the shim's own.
 */
#pragma once

#include <stdatomic.h>

#include "stack/unwind.h"

enum { NESTING_SLOTS = 32, WITNESS_BITS = 10 };

struct nested_call {
    uint64_t key; /* a call_nesting_key(), or 0 */
    struct {
        uint64_t offset; /* from the call's return address */
        uintptr_t value;
    } witnesses[NESTING_WITNESSES];
};

_Static_assert(offsetof(struct nested_call, witnesses) == 8 &&
                   sizeof((struct nested_call){0}.witnesses[0]) == 16,
               "entry.S compares witnesses");

/* Where those return addresses are, in words and packed. One that is missing or too far is 0. */
static inline uint32_t nesting_witnesses(const struct unwind *unwind) {
    uint32_t packed = 0;
    for (uint32_t i = 0; i < NESTING_WITNESSES && i + 1 < unwind->frame_count; i++) {
        size_t words = (unwind->frames[i + 1].stack_pointer - unwind->frames[0].stack_pointer) /
                       sizeof(uintptr_t);
        packed |= words >> WITNESS_BITS ? 0 : (uint32_t)words << i * WITNESS_BITS;
    }
    return packed;
}

static inline void nesting_remember(struct nested_call *known, uint64_t key,
                                    const struct call_frame *call, uint32_t witnesses) {
    known->key = 0; /* A signal handler may look at any moment. */
    atomic_signal_fence(memory_order_seq_cst);
    for (size_t i = 0; i < NESTING_WITNESSES; i++, witnesses >>= WITNESS_BITS) {
        size_t words = witnesses % (1 << WITNESS_BITS);
        known->witnesses[i].offset = words * sizeof(uintptr_t);
        known->witnesses[i].value = words ? call->stack[words - 1] : call->return_address;
    }
    atomic_signal_fence(memory_order_seq_cst);
    known->key = key;
}
