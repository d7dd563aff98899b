/* Compares the totals of a run with a baseline's, and names the lines that are new or have grown.
 */
#pragma once

#include "gate/growth_findings.h"
#include "gate/product_growth.h"

enum { DEFAULT_TOLERANCE_PERCENT = 10 };

struct total_growth {
    struct growth_findings findings;
    const char *summary; /* in words; NULL if nothing has grown */
    struct product_growth products;
    const char *why_unable;
    struct index judged_sites; /* by their address: those that lie in a nest or follow the clock */
    double length_ratio;       /* the largest of any nest, and at least 1 */
    double least_ratio;        /* the smallest, and at most 1 */
};

struct total_growth total_growth_of(const struct report *report, struct nests old,
                                    double tolerance_percent);
