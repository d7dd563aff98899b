#include "load/moving_rings.h"

static bool is_whole_chunk(const struct record *record) {
    const struct chunk_record *chunk = (const void *)record;
    return record_is_chunk(record->tag) && record->fixed_size >= sizeof *chunk &&
           record->size >= record->fixed_size && chunk->entry_size >= sizeof(uint64_t) &&
           chunk->count <= (record->size - record->fixed_size) / chunk->entry_size;
}

/* The first after `chunk`, or after the header if that is NULL. Damage is left to the parser. */
static struct chunk_record *next_chunk(const struct profile_bytes *profile,
                                       const struct chunk_record *chunk) {
    size_t ref = chunk ? (size_t)((const char *)chunk - profile->bytes) + chunk->head.size
                       : record_size(profile->header.size);
    while (ref < profile->header.used) {
        struct record *record = (struct record *)(profile->bytes + ref);
        if (!record->size || record->size % RECORD_ALIGNMENT ||
            record->size > profile->header.used - ref)
            break;
        if (is_whole_chunk(record))
            return (struct chunk_record *)record;
        ref += record->size;
    }
    return NULL;
}

static uint64_t start_of(const struct chunk_record *chunk, size_t entry) {
    uint64_t start;
    memcpy(&start, (const char *)chunk + chunk->head.fixed_size + entry * chunk->entry_size,
           sizeof start);
    return start;
}

uint64_t rings_reach(const struct profile_bytes *profile) {
    uint64_t reach = 0;
    for (struct chunk_record *chunk = NULL; (chunk = next_chunk(profile, chunk));)
        for (size_t i = 0; chunk->head.tag == RECORD_CALLS && i < chunk->count; i++)
            reach = start_of(chunk, i) > reach ? start_of(chunk, i) : reach;
    return reach;
}

void rings_settle(struct profile_bytes *profile, uint64_t reach,
                  const struct profile_bytes *later) {
    struct chunk_record *chunk = NULL, *again = NULL;
    while ((chunk = next_chunk(profile, chunk)) && (again = next_chunk(later, again))) {
        if (again->lost_until != chunk->lost_until) {
            chunk->lost_until = again->lost_until;
            chunk->count = 0;
        }
        while (chunk->head.tag == RECORD_CALLS && chunk->count &&
               start_of(chunk, chunk->count - 1) > reach)
            chunk->count--;
    }
}
