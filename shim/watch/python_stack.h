/* Reads the Python frames of another thread, which may change them meanwhile. */
#pragma once

#include "common/format.h"

/* All zeroes without frames, or if they never held still. */
struct python_stack {
    record_ref record;
    uint64_t place; /* of the innermost frame; see python_place_of() */
};

struct python_stack python_stack_of(uintptr_t thread_state, uint64_t now_ns);

/* In a forked child. */
void python_stacks_abandon(void);
