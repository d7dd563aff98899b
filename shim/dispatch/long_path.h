/* The path that serves any hooked call: decide whether it is outermost, count it, time it, forward
 * it. What it learns lets the next such call take a shorter one. */
#pragma once

#include "intercept/hooks.h"
#include "record/observation.h"
#include "record/thread.h"

uint64_t long_path(const struct call_frame *call, const struct hook *hook);

/* For an outermost call that only changes the current context. It needs no stack and no clock. */
uint64_t context_path(const struct call_frame *call, const struct hook *hook,
                      struct thread *thread);

/* The stack above a call that is not CUDA's, with its Python frames. It opens no profile, and is 0
 * without one. */
record_ref long_path_stack(const struct call_frame *call);

/* The calling thread's tables, for a call that is about to be made. NULL if there can be none. */
struct thread *long_path_thread(void);

/* Gives a call that has returned a site of its own. 0 if it is nested, or there is no room. */
record_ref long_path_record(const struct observation *seen);
