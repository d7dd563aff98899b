/* One look at one thread. */
#pragma once

#include "record/thread.h"
#include "watch/python_stack.h"
#include "watch/python_threads.h"
#include "watch/snapshot.h"
#include "watch/thread_state.h"

enum { RECENT_PLACES = 64 };

struct watched {
    const struct thread *_Atomic tables; /* NULL for a thread that gives the GPU no work */
    pthread_t handle;
    struct task task;
    struct snapshot snapshot;
    uintptr_t python_state;
    uint64_t searched_ns; /* for that */
    bool has_frames;
    uint64_t progress;                               /* changes with its CUDA calls */
    struct host_sample_entry previous;               /* all zeroes if it was in a CUDA call */
    struct python_stack in_long_gaps[RECENT_PLACES]; /* by the hash of their places */
    uint64_t long_gap_ns;                            /* when it was last seen running in one */
    uint32_t running_us;                             /* in one gap, since the latest snapshot */
};

/* What the samples of all threads have in common. */
struct round {
    uint16_t number;
    uint64_t now_ns, interval_ns;
    struct python_runtime python;

    /* What they have shown. */
    bool has_progress, has_active_thread, lacks_core;
};

void sample_take(struct watched *watched, struct round *round);

/* In a forked child. */
void samples_abandon(void);
