/* Spares a call most of the checks of its native stack, where Python's frames say the same.
 *
 * Three in four of the native frames above a framework's call are the interpreter's own. They
 * follow from the Python frames and the depth of the stack, and no report shows them. So the inner
 * checks stop where the interpreter begins, and the outer ones cover only other code.
 */
#pragma once

#include "stack/stack_cache.h"

/* What to check of one of the cache's lists before the Python frames are read. These two return
 * NULL if memory is short. */
const struct stack_check *python_inner_checks(struct stack_cache *cache,
                                              const struct call_frame *call,
                                              const struct stack_check *list);

/* What is left to check afterwards, of the stack that `call` is on. The cache must know that.
 * Needs the lock. */
const struct stack_check *python_outer_checks(struct stack_cache *cache,
                                              const struct call_frame *call);
