/* Compares a run with a baseline, by call counts alone. */
#pragma once

#include "gate/memory_change.h"

struct comparison {
    struct total_growth totals;
    struct memory_change memory;
    baseline_entries fixed;     /* the baseline's findings that are gone */
    const struct binary *stale; /* of either side; see baseline_stale_binary() */
};

/* Sets the baseline_state of each finding. Where a binary is stale, a side lacks names, and what is
 * left over is paired by rule and API. */
struct comparison compare_with_baseline(struct report *report, const struct baseline *old);
