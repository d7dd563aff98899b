/* Adds up the time in each kind of gap, and then charges it to the sampled sites. */
#pragma once

#include "costs/costs.h"
#include "timeline/gaps.h"

/* The time that the threads which feed the GPU spent outside CUDA, as COST_HOST_NS. */
struct host_time {
    struct account sampled;
    uint64_t ns; /* with what no sample stands for */
    struct index pauses;
};

/* How many idle gaps are of the kinds in which a site's line and state were sampled. */
uint64_t host_time_pauses(const struct host_time *host, const struct site *site);

struct gap_ledger {
    const struct gaps *gaps;
    struct gap_sums *sums; /* for each kind */
    uint64_t ns;
};

struct gap_ledger gap_ledger_of(const struct gaps *gaps);

/* `own_ns` is the part of `ns` that is the program's own work, and `usual_ns` that of it outside
 * the stalls. `kind` may be NULL. */
void gap_ledger_add(struct gap_ledger *ledger, const struct gap_kind *kind, uint64_t ns,
                    uint64_t own_ns, uint64_t usual_ns);

/* `idle` may be NULL. It gets only the program's own work. */
void gap_ledger_post(const struct gap_ledger *ledger, struct host_time *host, struct account *idle);

static inline enum idle_cause host_idle_cause(const struct site *site) {
    return site->host->awaits_gpu ? IDLE_SYNC : IDLE_HOST;
}
