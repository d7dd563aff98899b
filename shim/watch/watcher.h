/* The thread that samples the host. It lives for as long as any thread that has given the GPU work.
 * These functions run on the host's threads. */
#pragma once

#include "record/thread.h"

/* At the process's start. */
void watcher_prepare(void);

extern THREAD_LOCAL bool watcher_knows_thread;

/* Has the calling thread sampled from now on. Not for a signal handler, nor with the lock. */
void watcher_add_thread(const struct thread *tables);

/* At exit. It does not wait. */
void watcher_stop(void);

/* In a forked child. */
void watcher_abandon(void);
