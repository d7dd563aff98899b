/* Distributions of durations, from which medians and percentiles come. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* `count` durations of about `ns`: within 7% for latencies, and 50% for gaps. */
struct bin {
    uint64_t ns;
    uint64_t count;
};

typedef LIST(struct bin) distribution;

void distribution_add(distribution *into, distribution from);

/* Sorts the bins, and joins those that are equal. */
void distribution_settle(distribution *bins);

/* Of a settled distribution; 0 if it is empty. */
uint64_t distribution_quantile(distribution bins, double quantile);

/* By how much the durations exceed a limit, in total. */
uint64_t distribution_excess_ns(distribution bins, uint64_t limit_ns);
