/* A capped series of entries in the profile, which keeps the latest and, if asked, the first. It
 * grows in chunks, and each writer fills a chunk of its own without the lock. */
#pragma once

#include "store/store.h"

enum { RING_CHUNK_BYTES = 12 << 10, RING_MAX_CHUNKS = 512 };

struct ring {
    enum record_tag tag;
    uint32_t entry_size;
    uint32_t max_chunks, kept_chunks; /* That many of the first are never used again. */

    uint32_t chunk_count, oldest;
    bool has_stopped_growing, is_unusable;
    struct chunk_record *chunks[RING_MAX_CHUNKS]; /* The rest are in a circle, from `oldest` on. */
    bool is_held[RING_MAX_CHUNKS];
};

/* Gives up `*chunk` for a fresh one, and returns its first entry. NULL if there is none. */
void *ring_next_chunk(struct ring *ring, struct chunk_record **chunk, record_ref table,
                      uint64_t now);

static inline uint32_t ring_capacity(size_t entry_size) {
    return (uint32_t)((RING_CHUNK_BYTES - sizeof(struct chunk_record)) / entry_size);
}

/* Room for the next entry of the writer that holds `*chunk`. */
static inline void *ring_reserve(struct ring *ring, struct chunk_record **chunk, size_t entry_size,
                                 record_ref table, uint64_t now) {
    if (LIKELY(*chunk && (*chunk)->count < ring_capacity(entry_size)))
        return (*chunk)->entries + (*chunk)->count * entry_size;
    return ring_next_chunk(ring, chunk, table, now);
}

static inline void ring_publish(struct chunk_record *chunk) {
    __atomic_store_n(&chunk->count, chunk->count + 1, __ATOMIC_RELEASE);
}

/* In a forked child. */
void ring_abandon(struct ring *ring);
