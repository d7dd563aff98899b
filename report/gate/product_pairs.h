/* Finds the lines of products of a baseline again in a run. */
#pragma once

#include "gate/product_lines.h"

/* Lines that cannot be told apart. Either side may be empty. */
struct product_pair {
    product_lines old, now;
};

typedef LIST(struct product_pair *) product_pairs;

/* By their text, and where that has been edited by their function, or last by their part alone. */
product_pairs product_pairs_of(product_lines old, product_lines now);
