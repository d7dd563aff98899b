/* The ranks of a parallel job, side by side. Each is measured by its own clock, and only lengths of
 * time are compared, so the clocks of their hosts need not agree. */
#pragma once

#include "timeline/timeline.h"

struct rank {
    const struct process *process;
    uint64_t steps, step_ns;   /* 0 without steps */
    uint64_t window_ns;        /* 0 without GPU time; summed over its devices */
    uint64_t busy_ns, nccl_ns; /* The first is for all work but NCCL's. */
    bool has_nccl_in_graph;    /* where its time counts as busy */
    bool is_waited_for;
};

/* What shows that the others wait. */
enum rank_evidence {
    RANKS_NOT_COMPARABLE,
    RANKS_BALANCED,
    RANKS_BY_NCCL,      /* The others spend longer there. */
    RANKS_BY_STEP_TIME, /* They do not keep in step. */
    RANKS_BY_GPU_WORK,  /* They keep in step by some means that cannot be seen. */
};

struct ranks {
    LIST(struct rank) list; /* by their numbers; empty unless there are several */
    enum rank_evidence evidence;
    double lag; /* of the slowest behind a typical other rank, as a share of its time */
};

struct ranks ranks_of(const struct run *run, const struct run_steps *steps,
                      const struct timelines *timelines);

static inline double rank_share(const struct rank *rank, uint64_t ns) {
    return rank->window_ns ? (double)ns / (double)rank->window_ns : 0;
}
