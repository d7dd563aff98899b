/* Which finding, if any, is about a call or about a stretch of idle time. */
#pragma once

#include "analysis/report.h"

struct idle_findings {
    struct symbolizer *symbolizer;
    struct index by_site, by_line;
};

struct idle_findings idle_findings_of(const struct report *report);

/* Each returns the finding's place in the report, from 1; or 0. */
size_t finding_of_site(const struct idle_findings *findings, const struct site *site);
size_t finding_of_idle(const struct idle_findings *findings, enum idle_cause cause,
                       const struct site *site);
