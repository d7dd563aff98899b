/* How the threads of a process and of its workers got on in its steady state. */
#pragma once

#include "engine/analysed_run.h"

/* The means over that time. */
struct crowd_state {
    double processes, threads; /* The second are those that wanted a core. */
    double running, waiting;   /* threads on a core, and in want of one */
};

/* All zeroes if nobody counted. */
struct crowding {
    struct crowd_state own, workers;
    uint32_t cores;
};

struct crowding crowding_of(const struct analysed_run *run, const struct process *process);

static inline bool crowd_lacks_cores(struct crowd_state crowd) {
    return crowd.waiting >= 0.5 && 3 * crowd.waiting >= crowd.running;
}

static inline bool crowd_is_busy(struct crowd_state crowd) {
    return crowd.threads >= 0.5 && crowd.running >= 0.7 * crowd.threads;
}

/* "its 8 worker processes were busy ..."; NULL without any. */
const char *crowding_of_workers_text(struct crowding crowding);
