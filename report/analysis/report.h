/* All that there is to say about a run, ready for any output format. */
#pragma once

#include "analysis/coverage.h"
#include "rules/suppressions.h"

struct kernel_total {
    const char *name;
    uint64_t launches, total_ns; /* on the host */
    uint64_t least_blocks, most_blocks;
    struct launch_shape shape; /* of the largest launch */
};

struct report {
    struct run *run;
    finding_list findings;
    LIST(struct kernel_total *) kernels; /* most launched first */
    struct coverage coverage;
    uint64_t calls, total_ns, span_ns;
    size_t severity_counts[COUNT_OF(severity_names)];
    bool is_simulated;
    struct suppressions *suppressions;
    const struct verdict *verdict; /* NULL without a gate */
};

/* `suppressions` may be NULL. */
struct report *report_of(struct run *run, struct suppressions *suppressions);

/* Adds a launching site to the total of its kernel, which `by_name` finds. */
void report_add_launches(struct report *report, struct index *by_name, const struct site *site);
