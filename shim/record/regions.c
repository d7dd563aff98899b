#include "record/regions.h"

#include <stdatomic.h>

#include "base/bus_guard.h"
#include "base/lock.h"
#include "base/pool.h"
#include "common/hash.h"
#include "common/nanoseconds.h"
#include "store/store.h"

/* Names such as "step 123" have no end, so they get only half of the room. */
enum { MAX_NAMES = 1024, MAX_NUMBERED_NAMES = MAX_NAMES / 2, SLOTS = 2 * MAX_NAMES };

struct region {
    uint64_t key;
    struct region_record *_Atomic record; /* NULL until the region is entered */
    atomic_bool is_copying[COUNT_KINDS];
    _Atomic uint64_t copied[COUNT_KINDS]; /* the count of the entry whose sites the record has */
    char name[REGION_NAME_BYTES];
};

static struct region *_Atomic table[SLOTS];
static atomic_uint name_count, numbered_count, flags;
static struct pool region_pool = {sizeof(struct region), NULL};

/* A process has no profile before its first CUDA call. Until then, records are in private memory
 * and change only under the lock. */
static struct pool early_records = {sizeof(struct region_record), NULL};
static atomic_bool is_stored, is_store_full;

void regions_flag(uint32_t flag) {
    if (!(flags & flag)) {
        flags |= flag;
        store_flag(flag);
    }
}

static struct region *_Atomic *probe(uint64_t key) {
    for (size_t index = key;; index++) {
        const struct region *region = table[index % SLOTS];
        if (!region || region->key == key)
            return &table[index % SLOTS];
    }
}

static bool has_room(bool is_numbered) {
    return name_count < MAX_NAMES && (!is_numbered || numbered_count < MAX_NUMBERED_NAMES);
}

static struct region *add_name(uint64_t key, const char *name, size_t length) {
    bool is_numbered = strpbrk(name, "0123456789");
    if (lock_depth || !has_room(is_numbered))
        return NULL;
    lock_acquire();
    struct region *_Atomic *slot = probe(key);
    struct region *region = *slot;
    if (!region && has_room(is_numbered) && (region = pool_take(&region_pool))) {
        *region = (struct region){.key = key};
        memcpy(region->name, name, length);
        name_count++;
        numbered_count += is_numbered;
        *slot = region;
    }
    lock_release();
    return region;
}

struct region *region_named(const char *name) {
    size_t length = strnlen(name, REGION_NAME_BYTES - 1);
    uint64_t key = hash_bytes(0, name, length);
    struct region *region = *probe(key);
    if (!region || region->key != key) /* Another thread may have just filled the slot. */
        region = add_name(key, name, length);
    if (!region)
        regions_flag(PROFILE_LOST_REGION_NAMES);
    return region;
}

static struct region_record *append_record(const struct region *region) {
    size_t length = strlen(region->name);
    record_ref ref =
        store_append_optional(RECORD_REGION, sizeof(struct region_record) + length + 1);
    if (!ref) {
        is_store_full = true;
        regions_flag(PROFILE_LOST_REGION_NAMES);
        return NULL;
    }
    struct region_record *record = store_at(ref);
    memcpy(record->name, region->name, length + 1);
    return record;
}

static struct region_record *early_record(void) {
    struct region_record *record = pool_take(&early_records);
    if (!record)
        regions_flag(PROFILE_LOST_REGION_ENTRIES);
    return record ? memset(record, 0, sizeof *record) : NULL;
}

static uint64_t add(uint64_t *counter, uint64_t amount) {
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELEASE);
}

/* Takes the lock unless the record is in the profile. False in a signal handler that cannot. */
static bool hold(const struct region *region, bool *is_locked) {
    bus_guard_cover_thread();
    *is_locked = !is_stored || (!region->record && !is_store_full);
    if (*is_locked && lock_depth) {
        regions_flag(PROFILE_LOST_REGION_ENTRIES);
        return false;
    }
    if (*is_locked)
        lock_acquire();
    return true;
}

bool region_enter(struct region *region, uint64_t start_ns, uint64_t *number) {
    bool is_locked;
    if (!hold(region, &is_locked))
        return false;
    if (is_locked && !region->record)
        region->record = is_stored ? append_record(region) : early_record();
    struct region_record *record = region->record;
    if (record) {
        add(&record->ends_less_starts, -start_ns);
        *number = add(&record->entries, 1);
    }
    if (is_locked)
        lock_release();
    return record;
}

/* Never waits: an entry that finds another thread copying tries again when it ends. */
static void keep_if_worst(struct region *region, struct region_record *record,
                          const struct entry_tally *tally, enum count_kind kind) {
    uint64_t count = __atomic_load_n(&tally->counts[kind], __ATOMIC_ACQUIRE);
    if (count <= region->copied[kind] || atomic_exchange(&region->is_copying[kind], true))
        return;
    if (count > region->copied[kind]) {
        region->copied[kind] = count;
        for (size_t i = 0; i < REGION_SITES; i++) {
            const struct region_site *from = &tally->sites[kind][i];
            record->worst[kind][i] =
                (struct region_site){__atomic_load_n(&from->site, __ATOMIC_RELAXED),
                                     __atomic_load_n(&from->calls, __ATOMIC_RELAXED)};
        }
    }
    region->is_copying[kind] = false;
}

#define RAISE(place, value)                                                                        \
    for (__typeof__(place) old = __atomic_load_n(&(place), __ATOMIC_RELAXED);                      \
         old < (value) && !__atomic_compare_exchange_n(&(place), &old, value, true,                \
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);)       \
    continue

static uint32_t saturated(uint64_t count) {
    return count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

void region_add(struct region *region, uint64_t number, const struct entry_tally *tally,
                enum count_kind kind, uint64_t calls) {
    struct region_record *record = region->record;
    if (!record)
        return;
    uint64_t count = __atomic_load_n(&tally->counts[kind], __ATOMIC_ACQUIRE);
    add(&record->counts[kind], calls);
    RAISE(record->most[kind], count);
    RAISE(record->rounds.most[round_tier(number)][kind], saturated(count));
    keep_if_worst(region, record, tally, kind);
}

void region_leave(struct region *region, const struct entry_tally *tally, uint64_t start_ns) {
    uint64_t end_ns = clock_ns(CLOCK_MONOTONIC);
    bool is_locked;
    if (!hold(region, &is_locked))
        return;
    struct region_record *record = region->record;
    if (record) {
        add(&record->ends_less_starts, end_ns);
        struct ended_entry *ended = &record->recent[add(&record->ended, 1) % RECENT_ENTRIES];
        *ended = (struct ended_entry){.start_ns = start_ns, .end_ns = end_ns};
        for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
            ended->counts[kind] =
                saturated(__atomic_load_n(&tally->counts[kind], __ATOMIC_RELAXED));
            keep_if_worst(region, record, tally, kind);
        }
    }
    if (is_locked)
        lock_release();
}

void regions_store(void) {
    for (size_t i = 0; name_count && i < SLOTS; i++) {
        struct region *region = table[i];
        struct region_record *early = region ? region->record : NULL;
        if (!early)
            continue;
        struct region_record *record = append_record(region);
        if (record) {
            early->head = record->head;
            memcpy(record, early, sizeof *early);
        }
        region->record = record;
        pool_give(&early_records, early);
    }
    store_flag(flags);
    is_stored = true;
}

void regions_abandon(void) {
    for (size_t i = 0; name_count && i < SLOTS; i++) {
        struct region *region = table[i];
        if (!region)
            continue;
        if (!is_stored)
            pool_give(&early_records, region->record);
        region->record = NULL;
        for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
            region->is_copying[kind] = false;
            region->copied[kind] = 0;
        }
    }
    is_stored = is_store_full = false;
    flags = 0;
}
