/* What things cost, and the one way to add that up. Every total in a report is a list of charges,
 * grouped by some keys. */
#pragma once

#include "costs/idle_cause.h"
#include "frames/trace.h"

enum cost_kind {
    COST_CALLS, /* or the entries of a region */
    COST_HOST_NS,
    COST_LAUNCHES,        /* A captured call is none, but each launch of its graph is one. */
    COST_IN_GRAPHS,       /* those among them */
    COST_TIMED_IN_GRAPHS, /* Not 0 if those have times of their own, which only CUPTI gives. */
    COST_GPU_NS,          /* Without samples, it is unknown. */
    COST_GPU_SAMPLES,
    COST_IDLE_NS,
    COST_STRETCHES, /* that add up to the idle time */
    COST_USUAL_NS,  /* The GPU's time, busy or idle, in the steady state without its stalls. */
    COST_KINDS
};

/* Costs, and what they are due to. Whatever does not apply is zero. */
struct charge {
    const struct site *site;
    const struct kernel *kernel;
    const struct region *region;
    enum idle_cause cause;
    const struct site *from; /* for a gap on the host, the call before it; `site` comes after */
    uint64_t costs[COST_KINDS];
};

typedef LIST(struct charge *) charge_list;

/* A list that is being made. All zeroes is an empty one. */
struct account {
    charge_list charges;
    struct index by_subject;
};

/* The account's one charge that is due to the same as `subject`, for the caller to add to. */
struct charge *account_charge(struct account *account, struct charge subject);

/* Equal for the charges that belong together. */
typedef uint64_t cost_key(struct symbolizer *symbolizer, const struct charge *charge);

#define KEYS(...) ((cost_key *const[]){__VA_ARGS__, NULL})

struct total {
    uint64_t costs[COST_KINDS];
    charge_list charges;       /* to be divided by further keys */
    const struct charge *lead; /* the largest of them */
    size_t position;           /* of the first of them in the whole list */
};

typedef LIST(struct total *) total_list;

/* Its launches in graphs that are timed only as a whole. */
static inline uint64_t total_untimed_launches(const struct total *total) {
    return total->costs[COST_TIMED_IN_GRAPHS] ? 0 : total->costs[COST_IN_GRAPHS];
}

/* Largest first: by `order`, then by launches, and then as they came. */
total_list totals_of(struct symbolizer *symbolizer, charge_list charges, cost_key *const keys[],
                     enum cost_kind order);

/* That of the largest charge. It names a backward node only if all are in that one. */
const struct trace *total_trace(struct symbolizer *symbolizer, const struct total *total);

/* Likewise for the call before a gap on the host; or NULL. */
const struct trace *total_gap_start(struct symbolizer *symbolizer, const struct total *total);

static inline const struct trace *charge_trace(struct symbolizer *symbolizer,
                                               const struct charge *charge) {
    return trace_of(symbolizer, charge->site->stack);
}
