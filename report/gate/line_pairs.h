/* Pairs the lines of a baseline's nest with those of a run's. */
#pragma once

#include "gate/nests.h"

struct line_pair {
    const struct nest_line *old, *now; /* One may be NULL. */
};

typedef LIST(struct line_pair) line_pairs;

/* Lines that only one side has are joined if they agree in their API and kernel, since their text
 * and their loops may have been edited, or be unknown. */
line_pairs line_pairs_of(const struct nest *old, const struct nest *now);
