/* Keeps one loss from being claimed by several findings, and one cause from being many. */
#pragma once

#include "engine/analysed_run.h"

/* Many lines that suffer from one call in a dependency, or that gain only together, become one
 * finding with those lines for its callers. */
finding_list findings_merged(finding_list findings);

/* Cuts each saving to what is left once the graver and the larger findings are fixed. A mere
 * symptom, of which next to nothing is left, is dropped. */
finding_list findings_without_overlap(const struct analysed_run *run, finding_list findings);
