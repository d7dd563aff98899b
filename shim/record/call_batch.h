/* Calls of one thread that are yet to be added to some entries. However many calls it holds, adding
 * it to an entry takes about as long as adding one. */
#pragma once

#include "record/regions.h"

enum { BATCH_SLOTS = 2048 };

/* All zeroes is an empty one. */
struct call_batch {
    uint64_t thread;
    bool belongs_to_all;
    uint32_t used_slots;
    uint64_t counts[COUNT_KINDS];
    record_ref first_sites[COUNT_KINDS][REGION_SITES]; /* An entry has room for no others. */
    struct batch_slot {
        uint32_t key, calls;
    } slots[BATCH_SLOTS];
};

static inline bool call_batch_is_full(const struct call_batch *batch) {
    return batch->used_slots >= BATCH_SLOTS / 2;
}

void call_batch_add(struct call_batch *batch, record_ref site, enum count_kind kind);

/* How many calls of a kind it holds for a site. */
uint32_t call_batch_calls(struct call_batch *batch, record_ref site, enum count_kind kind);
