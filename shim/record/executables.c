#include "record/executables.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "common/hash.h"

/* A handle may be anywhere in its bucket, so removing one disturbs no reader of another. */
enum { BUCKETS = 4096, BUCKET_SLOTS = 16 };

struct executable {
    _Atomic uintptr_t handle; /* 0 in a free slot */
    _Atomic record_ref record;
};

static struct executable *_Atomic table;
static const size_t TABLE_BYTES = sizeof *table * BUCKETS * BUCKET_SLOTS;

/* The slot in the bucket of `handle` that holds `wanted`, or NULL. */
static struct executable *slot_with(uintptr_t handle, uintptr_t wanted) {
    struct executable *slots = table;
    size_t first = hash_mix(0, handle) % BUCKETS * BUCKET_SLOTS;
    for (size_t i = first; slots && handle && i < first + BUCKET_SLOTS; i++)
        if (slots[i].handle == wanted)
            return &slots[i];
    return NULL;
}

record_ref executables_find(uintptr_t handle) {
    const struct executable *slot = slot_with(handle, handle);
    return slot ? slot->record : 0;
}

void executables_set(uintptr_t handle, record_ref record) {
    if (!table && record)
        table = memory_map(TABLE_BYTES);
    struct executable *slot = slot_with(handle, handle);
    if (slot || (slot = slot_with(handle, 0))) {
        slot->record = record;
        slot->handle = record ? handle : 0;
    }
}

void executables_abandon(void) {
    memory_unmap(table, TABLE_BYTES);
    table = NULL;
}
