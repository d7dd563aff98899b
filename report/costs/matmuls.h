/* The matrix products that a run has computed, with their part of the GPU's time. */
#pragma once

#include "costs/arithmetic.h"
#include "costs/costs.h"

struct matmul {
    const struct product *product;
    const struct site *site; /* its first */
    struct card card;
    enum arithmetic type;
    uint64_t calls;       /* with those in the launches of graphs */
    uint64_t timed_calls; /* those whose time is known */
    double gpu_ns;        /* of those */
};

typedef LIST(const struct matmul *) matmul_list;

/* All zeroes has none. */
struct matmuls {
    matmul_list list;
    struct index by_site;
};

/* `work` is what a ledger has. */
struct matmuls matmuls_of(const struct run *run, struct symbolizer *symbolizer, charge_list work);

/* Those that a site's launches work on. */
matmul_list matmuls_at(const struct matmuls *matmuls, const struct site *site);

/* How much of that site's time is this one's. A kernel is taken to be as efficient for each shape.
 */
double matmul_share_of_site(const struct matmuls *matmuls, const struct matmul *matmul,
                            const struct site *site);

static inline double matmul_flops(const struct matmul *matmul) {
    return matmul->product->flops * (double)matmul->calls;
}

/* The time of a mean call; 0 if it is unknown. */
static inline double matmul_call_ns(const struct matmul *matmul) {
    return matmul->timed_calls ? matmul->gpu_ns / (double)matmul->timed_calls : 0;
}

/* So many calls of a product. */
struct product_use {
    const struct product *product;
    uint64_t calls;
};

typedef LIST(struct product_use) product_uses;

/* What the calls of a site have computed: by themselves, or by launching a graph. */
product_uses site_product_uses(const struct site *site);
