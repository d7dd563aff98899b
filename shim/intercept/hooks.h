/* The pool of thunks. Each stands for one real function, so that several copies of a library can
 * live in one process and every caller still reaches its own. */
#pragma once

#include "x86_64/arch.h"

struct hook {
    const struct api *api;
    void *target;
};

/* By thunk number. */
extern struct hook hooks[THUNK_COUNT];

/* A function that records a call and forwards it to `target`; always the same one for one target.
 * When the pool is empty, `target` itself. Needs the lock. */
void *hooks_wrap(const struct api *api, void *target);

/* The target behind a thunk; any other address as it is. */
const void *hooks_unwrap(const void *address);

/* Whether the address is one of the shim's exported CUDA symbols. */
bool hooks_is_export(const void *address);

/* Frees the thunks whose targets lay in code that is gone. Needs the lock. */
void hooks_release(uintptr_t start, uintptr_t end);
