/* Finds the nests of a baseline again in a run, and how often each went round there. */
#pragma once

#include "gate/nests.h"

struct nest_match {
    const struct nest *old, *now; /* The second is NULL if it was not found. */
    double rounds;                /* now, after the warm-up; 0 if nothing tells */
};

typedef LIST(struct nest_match) nest_matches;

/* One for each old nest, in their order. The first has all that lies in none that was found. */
nest_matches nests_match(nest_list old, const struct report *report);
