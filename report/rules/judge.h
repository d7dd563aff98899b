/* Decides which sites are at fault under each rule, and which of them share a cause.
 *
 * Each stack is judged by itself first, so that a helper's one guilty caller does not take the
 * innocent ones with it. What is left is judged again by the line that it passes through, which
 * catches recursion and unrolled code, and last as a whole, which catches one mistake made in many
 * places.
 */
#pragma once

#include "rules/suppressions.h"

/* Applies all rules, once for a run. The gravest and costliest finding comes first. */
finding_list judge_findings(struct run *run, struct suppressions *suppressions);

/* A habit is what would be a finding if every test of time went against it. The same program has
 * the same habits however busy the machine is, and every finding is one of them. Only their
 * outlines are filled in. */
finding_list judge_habits(const struct run *run, struct suppressions *suppressions);
