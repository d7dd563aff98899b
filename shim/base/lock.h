/* The one lock around the shim's shared state. The hot path never takes it. */
#pragma once

#include <stdint.h>

/* Never allocated lazily, since the shim is loaded with the program. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* How deeply this thread holds the lock. */
extern THREAD_LOCAL int lock_depth;

/* How long it has been held, by all threads. This measures the shim's slow paths. */
extern _Atomic uint64_t lock_held_ns;

/* Recursive. While it is held the thread cannot be cancelled; releasing it restores errno. */
void lock_acquire(void);
void lock_release(void);
