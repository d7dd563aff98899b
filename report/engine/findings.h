/* The rule engine: applies each rule to a run, and gathers what they find. */
#pragma once

#include "engine/suppressions.h"

/* Each finding has its fingerprint, and the gravest and costliest comes first. `applied` ends with
 * NULL. `run.sites` is filled in here. */
finding_list findings_of(struct analysed_run run, const struct rule *const *applied,
                         struct suppression_use *use);
