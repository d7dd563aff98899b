/* Compares the products of a nest with the baseline's: their FLOPs, types and alignment. */
#pragma once

#include "gate/nest_matches.h"

/* All zeroes is an empty one. */
struct product_growth {
    finding_list findings;
    const char *summary; /* in words; NULL if all is well */
    struct index named;
};

struct product_limits {
    double tolerance;
    double all_flops; /* of the run, beside which a line may be too slight to count */
};

/* FLOPs are compared only in a nest that has rounds. */
void product_growth_add(struct product_growth *growth, const struct report *report,
                        struct nest_match match, struct product_limits limits);
