/* How long each piece of work takes on the GPU, from the sampled pairs of events. */
#pragma once

#include "timeline/roles.h"

/* All zeroes has no samples. */
struct durations {
    struct index estimates;
    struct roles roles;
};

struct durations durations_of(const struct process *process);

/* For one call of a site. Work that was never sampled is taken to be tiny. */
double durations_ns(const struct durations *durations, const struct site *site, uint32_t subject);

/* Of all the samples of a site. */
double durations_site_mean_ns(const struct durations *durations, const struct site *site);
uint64_t durations_site_samples(const struct durations *durations, const struct site *site);
