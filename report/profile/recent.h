/* Cuts a run down to its recent past. The totals of a site cannot be divided in time, so they are
 * counted anew from the ring. */
#pragma once

#include "profile/model.h"

/* Call before run_complete(). The processes that had ended by then are removed. */
void recent_keep(struct run *run, uint64_t ns);

/* Since when the ring holds every call. */
uint64_t recent_ring_start_ns(const struct process *process);

/* Keeps the GPU samples from then on, and as many earlier ones as rarely sampled work needs. */
void recent_keep_samples(struct process *process, uint64_t from_ns);
