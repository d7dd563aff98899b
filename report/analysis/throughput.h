/* How fast the GPU computes and copies, line by line and over a whole step. */
#pragma once

#include "analysis/gpu_summary.h"
#include "costs/matmuls.h"

/* The products with one line, shape and type. */
struct matmul_total {
    const struct matmul *lead;
    const struct trace *trace;
    uint64_t calls, timed_calls;
    double flops, gpu_ns;
};

typedef LIST(struct matmul_total *) matmul_totals;

/* Most FLOPs first. */
matmul_totals matmul_totals_of(const struct matmuls *matmuls, struct symbolizer *symbolizer);

/* Of the products or else the copies that hold most of some busy time. All zeroes if neither does.
 */
struct rate {
    double flops_per_ns, bytes_per_ns; /* Only the one that limits them is set. */
    const char *type;                  /* of most of the products; NULL for copies */
};

struct rate rate_of_busy(const struct matmuls *matmuls, const struct timelines *timelines,
                         const struct total *busy);

/* What the products of the steady state make of the devices. */
struct utilisation {
    double flops;        /* of a step, or else of the window, on one device; 0 for no products */
    double flops_per_ns; /* on one device, over busy and idle time alike */
    double peak_share; /* of what the device can do in each product's type; 0 if that is unknown */
};

struct utilisation utilisation_of(const struct timelines *timelines);
