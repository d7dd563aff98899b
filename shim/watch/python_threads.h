/* The main interpreter's threads, its GIL and its collector. No function of Python's is called, and
 * its memory may be freed at any moment. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeroes without an interpreter. */
struct python_runtime {
    uintptr_t threads;    /* the address of the first one's state */
    uintptr_t gil_holder; /* of that field */
    uintptr_t collecting;
    size_t thread_id; /* in a thread's state */
};

struct python_runtime python_runtime_find(void);

/* The state of a thread, or 0. `known` is what it was last time. */
uintptr_t python_thread_state(const struct python_runtime *runtime, pthread_t thread,
                              uintptr_t known, bool may_search);

/* The state of the thread that holds the GIL, or else held it last. */
uintptr_t python_gil_holder(const struct python_runtime *runtime);

bool python_is_gil(const struct python_runtime *runtime, uintptr_t futex);
bool python_is_collecting(const struct python_runtime *runtime, uintptr_t thread_state);
