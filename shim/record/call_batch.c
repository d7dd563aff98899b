#include "record/call_batch.h"

#include "common/hash.h"

_Static_assert((int)COUNT_KINDS < RECORD_ALIGNMENT, "a site's low bits have room for the kind");

static struct batch_slot *slot_of(struct call_batch *batch, uint32_t key) {
    for (uint64_t index = hash_mix(0, key);; index++) {
        struct batch_slot *slot = &batch->slots[index % BATCH_SLOTS];
        if (!slot->calls || slot->key == key)
            return slot;
    }
}

void call_batch_add(struct call_batch *batch, record_ref site, enum count_kind kind) {
    struct batch_slot *slot = slot_of(batch, site + kind);
    batch->counts[kind]++;
    if (slot->calls++)
        return;
    slot->key = site + kind;
    batch->used_slots++;
    record_ref *first = batch->first_sites[kind];
    while (first < batch->first_sites[kind] + REGION_SITES && *first)
        first++;
    if (first < batch->first_sites[kind] + REGION_SITES)
        *first = site;
}

uint32_t call_batch_calls(struct call_batch *batch, record_ref site, enum count_kind kind) {
    return slot_of(batch, site + kind)->calls;
}
