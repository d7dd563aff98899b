/* Finds attention that is spelled out: a softmax between products over the same square of scores.
 */
#pragma once

#include "engine/analysed_run.h"

struct attention {
    struct index parts; /* a double for each site, by its address: how much of its time is in it */
    const struct matmul *largest; /* NULL if there is none */
};

/* In the steady state of one process, and in its graphs. */
struct attention attention_of(const struct analysed_run *run, const struct timeline *timeline);

/* The lengths of the queries and the keys, and the size of a head, largest first. */
struct attention_shape {
    uint64_t sizes[3], heads;
};

/* All zeroes for a product that cannot be one of attention over long sequences. */
struct attention_shape attention_shape_of(const struct matmul *matmul);
