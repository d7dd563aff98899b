/* All that there is to say about a run, ready for any output format. */
#pragma once

#include "analysis/coverage.h"
#include "analysis/kernels.h"
#include "rules/suppressions.h"

struct report {
    struct run *run;
    finding_list findings;
    kernel_total_list kernels; /* most launched first */
    struct coverage coverage;
    uint64_t calls, total_ns, span_ns;
    size_t severity_counts[COUNT_OF(severity_names)];
    bool is_simulated;
    struct suppressions *suppressions;
    const struct verdict *verdict; /* NULL without a gate */
};

/* `suppressions` may be NULL. */
struct report *report_of(struct run *run, struct suppressions *suppressions);
