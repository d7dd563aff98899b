/* The gate's own findings: one for each line that is to blame for a count. */
#pragma once

#include "analysis/report.h"

/* An error that fails the gate. The caller adds the headline and the advice. */
struct finding *line_finding(const struct report *report, const struct rule *rule, site_list sites);

/* Gives the findings their fingerprints, and puts them before the report's own. */
void line_findings_add(struct report *report, finding_list findings);

/* For the time at one line, whether that is of calls or was sampled. */
struct finding *total_finding(const struct report *report, const struct rule *rule,
                              const struct total *total);
