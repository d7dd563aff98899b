/* The steps of a whole run. Those of all processes that go round one loop count together. */
#pragma once

#include "steps/steps.h"

struct measure_summary {
    uint64_t median, least, most; /* of the steady steps in the rings */
    double mean;
};

struct run_steps {
    LIST(const struct steps *) of_loop; /* The first has the most work. Empty for no steps. */
    struct index by_process;            /* also of those with another loop */
    uint64_t count, warm_up; /* Ranks take their steps together, and others share them out. */
    uint64_t summed_count, steady_count; /* over the processes; the latter only in the rings */
    uint64_t median_ns;
    struct measure_summary per_step[MEASURES];
};

struct run_steps run_steps_of(const struct run *run, struct symbolizer *symbolizer,
                              struct step_wish wish);

static inline const struct steps *run_steps_get(const struct run_steps *all,
                                                const struct process *process) {
    return index_get(&all->by_process, hash_mix(0, (uintptr_t)process));
}

/* "the region 'x' was never entered; did you mean 'y'?" */
const char *region_unknown_message(const struct run *run, const char *name);
