/* What the rules about creating and destroying an object have in common. */
#pragma once

#include "engine/site_rule.h"

/* For the members of struct site_rule that have these names. A site is one that creates. */
bool churn_is_exempt(const struct analysed_run *run, const struct site *site);
uint64_t churn_repeats(const struct site *site);
struct cost churn_cost(const struct site *site, uint64_t typical_ns);

/* Sets the headline and the evidence. `object` is a noun such as "buffer". */
void churn_describe(const struct analysed_run *run, struct finding *finding, const char *object);
