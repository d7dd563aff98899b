/* Compares the totals of a run with a baseline's, and names the lines that are new or have grown.
 */
#pragma once

#include "gate/nests.h"
#include "gate/step_growth.h"

struct total_growth {
    struct step_growth named;
    const char *why_unable;
    /* By their address: the sites that lie in a nest or follow the clock, and those that fail. */
    struct index judged_sites, grown_sites;
    double length_ratio; /* the largest of any nest, and at least 1 */
};

struct total_growth total_growth_of(const struct report *report, nest_list old,
                                    double tolerance_percent);
