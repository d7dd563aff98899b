/* Turns idle time at sampled sites into a finding. */
#pragma once

#include "engine/idle_lines.h"

/* It stands at the line that has most of the time, and has no price yet. */
struct finding *host_finding_at(const struct rule *rule, const struct analysed_run *run,
                                charge_list charges, enum cost_kind cost);

/* The same for idle time, priced as if all of that were gone. NULL if that gains little, or the
 * pauses are too few to be more than chance. */
struct finding *host_finding_of(const struct rule *rule, const struct analysed_run *run,
                                charge_list charges);

/* Names the innermost function of a library's that has most of the time; or NULL. */
const char *host_finding_evidence(const struct analysed_run *run, charge_list charges);

/* A key, for the user's function. */
cost_key by_function;
