/* A run's entries, cut down to what the rules of a baseline could have found. */
#pragma once

#include "gate/baseline.h"

baseline_entries entries_known_to(const struct baseline *old, const struct report *report,
                                  baseline_entries entries);

/* The keys of the entries that speak for a finding. If the baseline did not know its rule, those
 * are the entries of the calls that it takes away from the other rules. */
member_keys finding_keys_known_to(const struct baseline *old, const struct finding *finding);
