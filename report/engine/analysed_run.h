/* What a rule gets to look at. */
#pragma once

#include "costs/matmuls.h"
#include "engine/finding.h"
#include "timeline/timeline.h"

struct analysed_run {
    const struct run *run;
    site_list sites; /* those that are in no earlier rule's findings, process by process */
    struct symbolizer *symbolizer;
    const struct run_steps *steps;
    const struct timelines *timelines;
    charge_list work; /* as in a ledger */
    const struct matmuls *matmuls;
    const struct memory_use *memory;
    const struct suppressions *suppressions;
    const struct inspection *inspection; /* NULL if no kernel was looked into */
    /* The rule is to find its candidates: all that it would report if every test of time went
     * against the program. Those are the same however busy the machine is, so a baseline holds
     * them. Only their rule, sites, trace and counts are used. The calls of all processes then
     * count together, however the work was shared out. */
    bool ignores_time;
    bool keeps_lines_apart; /* Each is to be compared with a baseline, so none are merged. */
    finding_list earlier;   /* the findings of earlier rules */
};

/* The same run, for a rule that has picked out its sites by itself. */
static inline struct analysed_run narrowed(const struct analysed_run *run, site_list sites) {
    struct analysed_run part = *run;
    part.sites = sites;
    return part;
}

/* A baseline must not depend on which other stacks a run happens to have. */
static inline const struct trace *site_trace(const struct analysed_run *run,
                                             const struct site *site) {
    const struct trace *trace = trace_of(run->symbolizer, site->stack);
    return run->ignores_time ? trace->unrefined : trace;
}
