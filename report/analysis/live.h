/* What a running process has done in its last moments, for `cudaspy top`. No rule is applied. */
#pragma once

#include "analysis/report.h"

struct live_view {
    const struct process *process;
    uint64_t window_ns;         /* less than was asked for, if the ring or the run is shorter */
    uint64_t calls;             /* of the ring, within the window */
    uint64_t quiet_ns;          /* since the latest of those ended */
    const struct trace *latest; /* its stack; NULL if the ring is empty */

    const struct steps *steps; /* in all of the ring; may be NULL */
    double steps_per_second;
    uint64_t step_ns; /* 0 if none has ended within the window */

    const struct gpu_summary *gpu; /* NULL if no GPU had work, or its time is unknown */
    const char *why_no_gpu_time;   /* a clause, for the latter */
    struct ledger ledger;
};

/* `run` has one process, and the window lasts until its end. */
struct live_view live_view_of(const struct run *run, struct symbolizer *symbolizer,
                              struct step_wish wish, uint64_t window_ns);
