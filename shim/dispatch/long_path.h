/* The path that serves any hooked call: decide whether it is outermost, count it, time it, forward
 * it. What it learns lets the next such call take a shorter one. */
#pragma once

#include "intercept/hooks.h"
#include "record/thread.h"

uint64_t long_path(const struct call_frame *call, const struct hook *hook);

/* For an outermost call that only changes the current context. It needs no stack and no clock. */
uint64_t context_path(const struct call_frame *call, const struct hook *hook,
                      struct thread *thread);

/* The stack above a call that is not CUDA's, with its Python frames. It opens no profile, and is 0
 * without one. */
record_ref long_path_stack(const struct call_frame *call);
