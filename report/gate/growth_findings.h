/* The step-growth findings: which places of a grown line are to blame, and the words for that. */
#pragma once

#include "gate/line_pairs.h"

/* A line of the run, against what the baseline allows it. Amounts are for the run's own length. */
struct change {
    struct line_pair lines;
    double rounds; /* 0 outside a nest */
    double before, now, excess;
};

/* All zeroes is an empty one. */
struct growth_findings {
    finding_list list;  /* one for each of the user's lines */
    struct index sites; /* by their address */
    struct index by_line;
};

void growth_findings_add(struct growth_findings *findings, const struct report *report,
                         struct change change);

/* "2 syncs a step, up from 1 sync" */
const char *growth_text(size_t measure, double now, double before, double rounds);
