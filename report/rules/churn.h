/* What the rules about creating and destroying an object have in common. */
#pragma once

#include "rules/finding.h"

/* For the members of struct rule that have these names. A site is one that creates. */
uint64_t churn_repeats(const struct site *site);
struct cost churn_cost(const struct site *site, uint64_t typical_ns);

/* Sets the headline and the evidence. `object` is a noun such as "buffer". */
void churn_describe(struct finding *finding, const char *object);
