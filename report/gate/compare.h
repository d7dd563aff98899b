/* Compares a run with a baseline, by call counts alone. */
#pragma once

#include "gate/baseline.h"
#include "gate/total_growth.h"

/* Sets the baseline_state of each finding, and returns the baseline's findings that are fixed.
 * `current` is the report's own baseline. Where a side lacks names, `is_loose` also pairs what is
 * left over by rule and API. */
baseline_entries compare_with_baseline(struct report *report, const struct baseline *current,
                                       const struct baseline *old, bool is_loose,
                                       const struct total_growth *totals);
