#include "record/holdings.h"

#include "base/bus_guard.h"
#include "base/clock.h"
#include "common/hash.h"
#include "record/counts.h"
#include "record/spaces.h"
#include "record/thread.h"
#include "store/ring.h"

enum { MAX_DEVICES = 128, FIRST_LEVEL_SHIFT = 16, LEVEL_CHUNKS = 64 };

/* A block's holder and size fit in one word. */
enum { HOLDER_BITS = 22, SIZE_BITS = 64 - HOLDER_BITS };
_Static_assert(PROFILE_MAX_BYTES / RECORD_ALIGNMENT <= 1 << HOLDER_BITS, "every record fits");

/* These need the shim's lock. */
static struct map holders;
static struct space_record *_Atomic spaces[MAX_DEVICES];
static struct holder_record *_Atomic unseen_holders[MAX_DEVICES];
static struct ring level_ring = {RECORD_LEVELS, sizeof(struct level_entry),
                                 .max_chunks = LEVEL_CHUNKS};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL volatile bool is_inside;
static struct map blocks;
static uint64_t watched_most, limit = UINT64_MAX;

static struct space_record *space_on(int32_t device) {
    record_ref ref =
        spaces[device] ? 0 : store_append(RECORD_SPACE, NULL, sizeof(struct space_record));
    if (ref) {
        struct space_record *space = store_at(ref);
        space->device = device;
        space->level_shift = FIRST_LEVEL_SHIFT;
        spaces[device] = space;
    }
    return spaces[device];
}

static record_ref find_holder(record_ref stack, int32_t device, bool is_tensors) {
    uint64_t key = hash_mix(hash_mix(stack, (uint64_t)device), is_tensors);
    record_ref ref = (record_ref)map_get(&holders, key);
    if (ref || !space_on(device) || (stack && !store_has_spare_room(sizeof(struct holder_record))))
        return ref;
    struct holder_record holder = {
        .space = store_ref(spaces[device]), .stack = stack, .is_tensors = is_tensors};
    ref = store_append(RECORD_HOLDER, &holder, sizeof holder);
    map_put(&holders, key, ref);
    return ref;
}

struct holder_record *holdings_holder(record_ref stack, int32_t device, bool is_tensors) {
    record_ref ref = 0;
    lock_acquire();
    if (device >= 0 && device < MAX_DEVICES && !(ref = find_holder(stack, device, is_tensors)))
        ref = find_holder(0, device, is_tensors);
    lock_release();
    if (!ref)
        store_flag(PROFILE_LOST_BLOCKS);
    return ref ? store_at(ref) : NULL;
}

/* False in a signal handler that has interrupted this file. */
static bool enter(void) {
    if (UNLIKELY(is_inside)) {
        store_flag(PROFILE_LOST_BLOCKS);
        return false;
    }
    is_inside = true;
    bus_guard_cover_thread();
    pthread_mutex_lock(&mutex);
    return true;
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
    is_inside = false;
}

static uint64_t ticks_now(void) {
    uint64_t ticks = clock_ticks();
    return ticks > clock_origin ? ticks - clock_origin : 0;
}

static void add_level(struct level_entry entry) {
    static THREAD_LOCAL bool is_adding;
    struct thread *thread = current_thread;
    if (!thread || is_adding)
        return;
    is_adding = true;
    struct level_entry *slot =
        ring_reserve(&level_ring, &thread->levels, sizeof entry, 0, entry.start);
    if (slot) {
        *slot = entry;
        ring_publish(thread->levels);
    }
    is_adding = false;
}

static void watch(struct space_record *space, uint64_t now) {
    uint64_t live = space->live_bytes;
    watched_most = live > watched_most ? live : watched_most;
    if (UNLIKELY(live > limit) && live > space->moments[MOMENT_LIMIT].live_bytes)
        space_mark(space, MOMENT_LIMIT, now);
}

static void leave(struct space_record *space, uint64_t now) {
    watch(space, now);
    struct level_entry entry = {now, space->live_bytes, (uint16_t)space->device};
    unlock();
    add_level(entry);
}

/* Takes the shim's lock the first time. */
static struct holder_record *unseen_holder(int32_t device) {
    if (device < 0 || device >= MAX_DEVICES)
        return NULL;
    if (UNLIKELY(!unseen_holders[device]))
        unseen_holders[device] = holdings_holder(0, device, true);
    return unseen_holders[device];
}

/* The allocator's own sum is the truth. It differs where tensors came before the shim did. */
static void reconcile(struct holder_record *unseen, struct pool_totals totals, uint64_t now) {
    struct space_record *space = space_of(unseen);
    if ((totals.allocated_bytes | totals.reserved_bytes) >> SIZE_BITS) /* It keeps no sums. */
        return;
    space_set_reserved(space, totals.reserved_bytes);
    uint64_t seen_bytes = space->tensor_bytes - unseen->live.bytes;
    if (UNLIKELY(totals.allocated_bytes != space->tensor_bytes) &&
        totals.allocated_bytes >= seen_bytes)
        space_set_held(unseen, totals.allocated_bytes - seen_bytes, now);
}

/* Returns its space, or NULL. */
static struct space_record *remove_block(uint64_t key, uint64_t now) {
    uint64_t word = map_get(&blocks, key);
    if (!word)
        return NULL;
    struct holder_record *holder = store_at(word % (1 << HOLDER_BITS) * RECORD_ALIGNMENT);
    map_put(&blocks, key, 0);
    space_remove(holder, word >> HOLDER_BITS, now);
    return space_of(holder);
}

/* In a truncated profile every record reads as zeroes. */
static bool is_sound(const struct holder_record *holder) {
    return holder && holder->space;
}

void holdings_add(uint64_t block, struct holder_record *holder, uint64_t bytes,
                  const struct pool_totals *totals) {
    if (!is_sound(holder))
        return;
    struct space_record *space = space_of(holder);
    struct holder_record *unseen = totals ? unseen_holder(space->device) : NULL;
    uint64_t key = hash_mix(0, block);
    if (!enter())
        return;
    uint64_t now = ticks_now();
    remove_block(key, now); /* Its end went unseen. */
    if (unseen)
        reconcile(unseen,
                  (struct pool_totals){totals->allocated_bytes - bytes, totals->reserved_bytes},
                  now);
    if (holder != unseen && !(bytes >> SIZE_BITS) &&
        map_put(&blocks, key, bytes << HOLDER_BITS | store_ref(holder) / RECORD_ALIGNMENT))
        space_add(holder, bytes, now);
    else if (unseen)
        reconcile(unseen, *totals, now);
    else
        store_flag(PROFILE_LOST_BLOCKS);
    leave(space, now);
}

void holdings_remove(uint64_t block, int32_t device, const struct pool_totals *totals) {
    struct holder_record *unseen = totals ? unseen_holder(device) : NULL;
    if (!enter())
        return;
    uint64_t now = ticks_now();
    struct space_record *space = remove_block(hash_mix(0, block), now);
    if (is_sound(unseen)) {
        reconcile(unseen, *totals, now);
        space = space_of(unseen);
    }
    if (space && (void *)space != store_header)
        leave(space, now);
    else
        unlock();
}

void holdings_note_failure(struct holder_record *holder, uint64_t bytes,
                           const struct pool_totals *totals) {
    if (!is_sound(holder))
        return;
    struct holder_record *unseen = totals ? unseen_holder(space_of(holder)->device) : NULL;
    if (!enter())
        return;
    uint64_t now = ticks_now();
    if (unseen)
        reconcile(unseen, *totals, now);
    space_note_failure(holder, bytes, now);
    unlock();
    clock_calibrate(store_header); /* The process may not live to do so. */
}

uint64_t holdings_watch(uint64_t limit_bytes) {
    if (!enter())
        return 0;
    uint64_t most = watched_most;
    bool is_lower = limit_bytes < limit;
    watched_most = 0;
    limit = limit_bytes;
    for (size_t device = 0; device < MAX_DEVICES; device++) {
        struct space_record *space = spaces[device];
        if (space && is_lower)
            space->moments[MOMENT_LIMIT] = (struct moment){0};
        if (space)
            watch(space, ticks_now());
    }
    unlock();
    return most;
}

/* Another thread may have been halfway through a change, so the table of blocks is left to lie. */
void holdings_abandon(void) {
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    blocks = (struct map){0};
    watched_most = 0;
    map_clear(&holders);
    ring_abandon(&level_ring);
    for (size_t device = 0; device < MAX_DEVICES; device++) {
        spaces[device] = NULL;
        unseen_holders[device] = NULL;
    }
    process_counts[COUNT_LAUNCH] = 0;
}
