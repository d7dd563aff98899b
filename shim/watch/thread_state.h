/* What the kernel says a thread is doing. */
#pragma once

#include <sys/types.h>

#include "arch_sample.h"
#include "common/format.h"

/* All zeroes but for `id` is a new one. */
struct task {
    pid_t id;
    bool is_open, was_running;
    int call_file, schedule_file;
    uint64_t processor_ns;           /* at the latest look */
    uint64_t waited_ns, own_used_ns; /* for a core, and by the watcher, when that was last read */
    int64_t unclaimed_ns;            /* of that waiting, which no sample has stood for */
};

struct thread_state {
    bool is_gone, has_run; /* The second is since the previous look. */
    enum host_state state;
    bool awaits_input;
    struct registers registers; /* of one that is blocked; or zeroes */
    uintptr_t futex;            /* that it waits on, or 0 */
};

/* The clock of a thread's time on a core. */
static inline clockid_t task_clock(pid_t id) {
    enum { OF_THREAD_BY_SCHEDULER = 6 };
    return (clockid_t)(~(unsigned)id << 3 | OF_THREAD_BY_SCHEDULER);
}

struct thread_state thread_state_of(struct task *task, uint64_t interval_ns);
void task_close(struct task *task);
