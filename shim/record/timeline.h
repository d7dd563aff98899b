/* The ring of recent calls: all that involve the GPU's queues or an object, and any slow one. */
#pragma once

#include "record/kernels.h"
#include "record/sites.h"
#include "store/ring.h"

/* From here on a call is slow; a few microseconds. */
enum { TIMELINE_SLOW_TICKS = 8192 };

extern struct ring timeline_ring;

static inline void timeline_set_ticks(struct call_entry *entry, uint64_t ticks) {
    entry->ticks_low = (uint32_t)ticks;
    entry->ticks_high = ticks >> 32 > UINT8_MAX ? UINT8_MAX : (uint8_t)(ticks >> 32);
}

/* `entry` needs only its subject, flags and stream. */
ALWAYS_INLINE void timeline_add(struct thread *thread, const struct site_record *site,
                                const struct observation *seen, struct call_entry entry) {
    struct call_entry *slot = ring_reserve(&timeline_ring, &thread->recent_calls, sizeof entry,
                                           store_ref(thread->counts), seen->start);
    if (UNLIKELY(!slot))
        return;
    entry.start = seen->start;
    entry.site = store_ref(site);
    entry.flags |= seen->status ? CALL_FAILED : 0;
    timeline_set_ticks(&entry, seen->ticks);
    *slot = entry;
    ring_publish(thread->recent_calls);
    __builtin_prefetch(slot + 3, 1);
}

/* A loop that polls until the work is done becomes one entry, which is a wait. */
void timeline_add_poll(struct thread *thread, const struct site_record *site,
                       const struct observation *seen, struct call_entry entry);

static inline uint32_t timeline_handle_number(uint64_t handle) {
    return (uint32_t)hash_mix(0, handle);
}

/* What tells one piece of a site's work from another: its blocks, its bytes or its graph. */
ALWAYS_INLINE uint32_t timeline_work_subject(const struct api *api, const struct call_frame *call,
                                             enum api_class class) {
    if (class == CLASS_GRAPH_LAUNCH)
        return timeline_handle_number(call_argument(call, 1));
    uint64_t amount =
        class == CLASS_LAUNCH ? kernels_blocks(api, call) : site_bytes(api, call, class);
    return amount < UINT32_MAX ? (uint32_t)amount : UINT32_MAX;
}

/* In a forked child. */
void timeline_abandon(void);
