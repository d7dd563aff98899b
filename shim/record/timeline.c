#include "record/timeline.h"

struct ring timeline_ring = {RECORD_CALLS, sizeof(struct call_entry),
                             .max_chunks = RING_MAX_CHUNKS};

void timeline_add_poll(struct thread *thread, const struct site_record *site,
                       const struct observation *seen, struct call_entry entry) {
    struct chunk_record *chunk = thread->recent_calls;
    uint32_t count = chunk ? __atomic_load_n(&chunk->count, __ATOMIC_RELAXED) : 0;
    struct call_entry *last = count ? (struct call_entry *)chunk->entries + count - 1 : NULL;
    enum { LONGEST_PAUSE_TICKS = 1 << 20 }; /* After a longer one, the host has been at work. */
    if (last && last->site == store_ref(site) && !(last->flags & CALL_WAIT_MASK) &&
        seen->start - last->start - call_entry_ticks(last) < LONGEST_PAUSE_TICKS) {
        timeline_set_ticks(last, seen->start + seen->ticks - last->start);
        last->subject = entry.subject;
        last->stream = entry.stream;
        last->flags = entry.flags;
    } else if (seen->is_not_ready) {
        timeline_add(thread, site, seen, entry);
    }
}

void timeline_abandon(void) {
    ring_abandon(&timeline_ring);
}
