/* Finds the nests of a baseline again in a run, and how often each went round there. */
#pragma once

#include "gate/nests.h"

struct nest_match {
    const struct nest *old, *now; /* The second is NULL if it was not found. */
    double rounds;                /* now, after the warm-up; 0 if nothing tells */
};

struct nest_matches {
    LIST(struct nest_match) of_loops; /* one for each old nest, in their order */
    struct nest_match
        rest; /* Now it has all that lies in no nest that was found. It may be empty. */
};

struct nest_matches nests_match(struct nests old, const struct report *report);
