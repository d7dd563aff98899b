/* How long each step of a process took, and which one is typical. */
#pragma once

#include "analysis/report.h"

struct step_time {
    uint64_t number; /* The run's first is 1. */
    struct span on_host;
    /* With GPU time, a step begins when the work before it is over, however far the host is ahead.
     * Without, this is `on_host`. */
    struct span span;
};

/* Steps that have left the ring, of which only the average is known. */
struct step_average {
    uint64_t count, ns;
};

/* All zeroes is no steps. */
struct step_times {
    uint64_t count, warm_up; /* in the whole run */
    LIST(struct step_time) recent;
    const struct step_time *typical;   /* one of `recent`, after the warm-up */
    LIST(struct step_average) earlier; /* all before `recent`, in order; or none */
};

struct step_times step_times_of(const struct report *report, const struct process *process);
