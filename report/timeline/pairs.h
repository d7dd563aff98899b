/* Takes what the events themselves cost out of the time between a pair of them. */
#pragma once

#include "timeline/samples.h"

timed_samples pairs_timed(const struct process *process);

/* How far a sample's time may still be off. */
double pairs_bias_ns(const struct gpu_sample *sample, double ns);

/* The GPU's part of a copy of pageable memory that took `whole_ns` in all. */
double staged_copy_ns(const struct site *site, uint32_t bytes, double whole_ns);
