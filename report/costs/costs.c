#include "costs/costs.h"

#include <stdlib.h>
#include <string.h>

struct charge *account_charge(struct account *account, struct charge subject) {
    uint64_t key =
        hash_mix(hash_mix((uintptr_t)subject.site + subject.cause, (uintptr_t)subject.from),
                 (uintptr_t)subject.kernel + (uintptr_t)subject.region);
    struct charge *charge = index_get(&account->by_subject, key);
    if (!charge) {
        charge = memcpy(NEW(struct charge), &subject, sizeof subject);
        LIST_ADD(account->charges, index_put(&account->by_subject, key, charge));
    }
    return charge;
}

static int compare_costs(const uint64_t a[], const uint64_t b[], enum cost_kind order) {
    return a[order] != b[order] ? ORDER(a[order], b[order])
                                : ORDER(a[COST_LAUNCHES], b[COST_LAUNCHES]);
}

static int largest_first(const void *left, const void *right, void *order) {
    const struct total *a = *(struct total *const *)left, *b = *(struct total *const *)right;
    int result = compare_costs(b->costs, a->costs, *(const enum cost_kind *)order);
    return result ? result : ORDER(a->position, b->position);
}

total_list totals_of(struct symbolizer *symbolizer, charge_list charges, cost_key *const keys[],
                     enum cost_kind order) {
    total_list totals = {0};
    struct index by_hash = {0};
    FOR_EACH (charge, charges) {
        uint64_t hash = 0;
        for (cost_key *const *key = keys; *key; key++)
            hash = hash_mix(hash, (*key)(symbolizer, charge));
        struct total *total = index_get(&by_hash, hash);
        if (!total) {
            LIST_ADD(totals, total = index_put(&by_hash, hash, NEW(struct total)));
            *total = (struct total){.lead = charge, .position = charge_index};
        }
        for (size_t kind = 0; kind < COST_KINDS; kind++)
            total->costs[kind] += charge->costs[kind];
        LIST_ADD(total->charges, charge);
        if (compare_costs(charge->costs, total->lead->costs, order) > 0)
            total->lead = charge;
    }
    if (totals.count)
        qsort_r(totals.items, totals.count, sizeof(struct total *), largest_first, &order);
    return totals;
}

const struct trace *total_trace(struct symbolizer *symbolizer, const struct total *total) {
    const struct trace *trace = charge_trace(symbolizer, total->lead);
    for (size_t i = 0; i < total->charges.count && trace->backward_node; i++)
        trace = trace_standing_for(trace, charge_trace(symbolizer, total->charges.items[i]));
    return trace;
}

const struct trace *total_gap_start(struct symbolizer *symbolizer, const struct total *total) {
    const struct trace *trace =
        total->lead->from ? trace_of(symbolizer, total->lead->from->stack) : NULL;
    for (size_t i = 0; i < total->charges.count && trace && trace->backward_node; i++)
        trace =
            trace_standing_for(trace, trace_of(symbolizer, total->charges.items[i]->from->stack));
    return trace;
}
