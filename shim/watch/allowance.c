#include "watch/allowance.h"

#include "base/lock.h"
#include "base/map.h"
#include "common/hash.h"
#include "common/nanoseconds.h"
#include "store/store.h"

/* The rate leaves room for the stacks of a later phase. */
enum { FIRST_BYTES = 2 << 20, BYTES_PER_SECOND = 2 << 10, MOST_BYTES = 24 << 20 };

static struct map known;
static uint64_t used_bytes, since_ns;

bool allowance_covers(size_t bytes) {
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    since_ns = since_ns ? since_ns : now_ns;
    uint64_t wanted = used_bytes + record_size(bytes);
    bool covers = wanted <= FIRST_BYTES + (now_ns - since_ns) / 1000000000 * BYTES_PER_SECOND &&
                  wanted <= MOST_BYTES && store_has_spare_room(bytes);
    used_bytes = covers ? wanted : used_bytes;
    return covers;
}

record_ref allowance_store(enum record_tag tag, const void *content, size_t size) {
    uint64_t key =
        hash_bytes(tag, (const struct record *)content + 1, size - sizeof(struct record));
    record_ref ref = (record_ref)map_get(&known, key);
    if (ref)
        return ref;
    lock_acquire();
    ref = allowance_covers(size) ? store_unique(tag, content, size) : 0;
    map_put(&known, key, ref);
    lock_release();
    return ref;
}

void allowance_abandon(void) {
    known = (struct map){0};
    used_bytes = since_ns = 0;
}
