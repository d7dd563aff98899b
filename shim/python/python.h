/* Adds the calling thread's Python frames to a native stack.
 *
 * The GIL need not be held: while a thread is in a CUDA call, its own frames stay as they are and
 * keep their code objects alive. No Python code runs, and no reference count changes.
 */
#pragma once

#include "base/map.h"
#include "modules/modules.h"
#include "x86_64/arch.h"

extern atomic_bool python_is_attached;

/* For a module that holds an interpreter. These two need the lock. */
void python_attach(struct module *module);
void python_forget(const struct module *module);

record_ref python_extend_stack(struct map *known, const struct call_frame *call, record_ref native);

/* The record of the whole stack: `native` itself where no Python code is running. */
static inline record_ref python_extend(struct map *known, const struct call_frame *call,
                                       record_ref native) {
    return python_is_attached && native ? python_extend_stack(known, call, native) : native;
}
