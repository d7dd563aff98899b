/* A copy of a running thread's registers and stack, which only the thread itself can take.
 *
 * A timer on its processor clock sends it one of glibc's own signals. No program can block or
 * handle that, so the program's masks and handlers stay as they are, and it is never left pending.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "arch_sample.h"

enum { SNAPSHOT_BYTES = 64 << 10 };

enum snapshot_state { SNAPSHOT_IDLE, SNAPSHOT_WANTED, SNAPSHOT_TAKEN };

/* All zeroes is a new one. */
struct snapshot {
    _Atomic enum snapshot_state state;
    uint64_t ticks;
    struct registers registers; /* zeroes if the thread was in a CUDA call */
    bool has_left_system_call;
    uint64_t python_place; /* as from python_place_of() */
    size_t bytes;
    char *stack; /* from the stack pointer up */

    bool is_refused, has_timer;
    int timer;
    /* The thread's own stack is known to reach from `top` down to `lowest`, and not to `foreign`.
     */
    uintptr_t top, lowest, foreign;
};

/* These two run on the thread itself. */
void snapshot_attach(struct snapshot *snapshot);
void snapshot_detach(void);

/* At the watcher's start, and then now and again. */
void snapshots_review(void);

/* It is taken at the next tick of the kernel's clock that finds the thread running. */
void snapshot_request(struct snapshot *snapshot, pid_t thread);

void snapshot_close(struct snapshot *snapshot);
