/* Ties the stacks of PyTorch's autograd threads to the backward() call that they work for.
 *
 * The thread that calls backward() records its own stack, and leaves that here until the call is
 * over. A walk that ends in an autograd thread relies on this word as on those of its stack. So the
 * caches tell one backward() from another by themselves, and no other thread pays for it.
 * Every function here needs the lock.
 */
#pragma once

#include "modules/modules.h"
#include "stack/unwind.h"

/* The record of the caller's stack. It is 0 between passes, and while the threads may be working
 * for either of two different callers. */
extern uintptr_t backward_pass_caller;

/* Learns where the autograd threads begin. False if the module does not say. NULL forgets them. */
bool backward_pass_find_threads(const struct module *engine);

bool backward_pass_is_worker(const struct unwind *stack);

/* `caller` is 0 if it is unknown. */
void backward_pass_begin(record_ref caller);
void backward_pass_end(void);

/* In a forked child, which has none of the parent's passes. */
void backward_pass_abandon(void);
