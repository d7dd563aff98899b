/* Reads the Python frames of another thread, which may change them meanwhile. */
#pragma once

#include "common/format.h"

/* Its record; 0 without frames, or if they never held still. */
record_ref python_stack_of(uintptr_t thread_state, uint64_t now_ns);

/* In a forked child. */
void python_stacks_abandon(void);
