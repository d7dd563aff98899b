/* All the charges of a run, of one process or of a stretch of time. Tables are made from these. */
#pragma once

#include "analysis/cuda_start.h"
#include "costs/matmuls.h"
#include "costs/work.h"
#include "timeline/timeline.h"

struct ledger {
    struct symbolizer *symbolizer;
    charge_list calls;  /* without those that started CUDA, which are at no line */
    const char *notice; /* says which other calls they leave out; NULL if none */
    charge_list work;   /* Without GPU time, it has only kernels. */
    charge_list graphs; /* their launches */
    charge_list regions;
    /* A stretch of time has neither. */
    struct matmuls matmuls;
    const struct timelines *timelines;
    starting_call_list cuda_start;
    api_total_list apis; /* with the start of CUDA apart */
};

struct ledger ledger_of(const struct run *run, struct symbolizer *symbolizer,
                        const struct timelines *timelines);

/* Only the calls and the work of the ring that lie in the window. `timeline` may be NULL. */
struct ledger ledger_within(const struct process *process, struct symbolizer *symbolizer,
                            const struct timeline *timeline, struct span window);

/* Shows the symbolizer all its stacks and kernels, and the sampled stacks, since the name of each
 * depends on the others. */
void ledger_settle_names(const struct ledger *ledger, site_list sampled);

/* Of a total of regions: the calls of a kind in all entries, and the most in one. */
uint64_t region_total_calls(const struct total *total, enum count_kind kind);
uint64_t region_total_most(const struct total *total, enum count_kind kind);
