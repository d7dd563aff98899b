/* Compares the time of a run's step with a baseline's, and names the lines that have slowed. */
#pragma once

#include "gate/baseline.h"

struct slowdown {
    finding_list findings;
    const char *why_failed, *why_passed, *why_unable; /* Only one is not NULL. */
};

/* The baseline has times. */
struct slowdown slowdown_of(const struct report *report, const struct baseline *baseline,
                            double most_percent);
