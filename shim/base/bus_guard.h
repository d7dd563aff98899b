/* Anyone can truncate a mapped file, and the next access is then a SIGBUS. The guard takes those
 * that fall within one range, and hands every other one to the host as the kernel would have.
 * process/signal_exports.c keeps the guard out of the host's sight. */
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/lock.h"

extern atomic_bool bus_guard_is_up;
extern THREAD_LOCAL bool bus_guard_covers_thread;

/* A fault in the range calls `mend`, which must make the access succeed. */
void bus_guard_raise(void *start, size_t bytes, void (*mend)(void));

/* Around a call that reads or changes the action for SIGBUS, these put the host's in place and take
 * the new one over. The second is only for when the first has returned true. */
bool bus_guard_lower(void);
void bus_guard_resume(void);

/* A fault with the signal blocked would be fatal. So a thread that touches the range has it
 * unblocked, and this says whether the host thinks otherwise. */
extern THREAD_LOCAL bool bus_guard_seems_blocked;

void bus_guard_unblock(void);

/* Before a thread touches the range. */
static inline void bus_guard_cover_thread(void) {
    if (!bus_guard_covers_thread && bus_guard_is_up)
        bus_guard_unblock();
}

/* In a forked child: all is as the host has set it. */
void bus_guard_abandon(void);
