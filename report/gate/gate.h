/* Decides whether a run passes. */
#pragma once

#include "gate/baseline.h"
#include "gate/limits.h"

struct gate {
    enum severity fail_on;
    const struct baseline *baseline; /* may be NULL */
    struct suppressions *suppressions;
    limit_list limits;
    bool judges_times; /* The baseline then has some. */
    double most_slowdown_percent;
    bool has_only_limits; /* No other finding can then fail. */
    bool allows_empty;
};

struct verdict {
    int status; /* enum exit_status */
    const char *sentence;
    baseline_entries fixed;
};

/* Why nothing can be said of a run, or NULL. */
const char *gate_why_unable(const struct report *report, bool allows_empty);

/* Gives the report its verdict, and moves the findings that fail to the front. Each of those then
 * has at least the severity that the verdict names. */
void gate_apply(const struct gate *gate, struct report *report);
