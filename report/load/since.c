#include "load/since.h"

#include "base/amounts.h"
#include "load/layout.h"

/* The moment of the earlier copy. */
struct cut {
    uint64_t ticks; /* since the profile's start */
    uint64_t monotonic_ns;
};

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

#define SUBTRACT(field) (now->field = (__typeof__(now->field))less(now->field, old->field))

static void cut_counts(struct counts_record *now, const struct counts_record *old) {
    SUBTRACT(sampled_calls);
    SUBTRACT(sampled_ticks);
    for (size_t i = 0; i < (now->head.size - sizeof *now) / sizeof *now->apis; i++) {
        SUBTRACT(apis[i].calls);
        SUBTRACT(apis[i].errors);
    }
}

/* Extremes cannot be subtracted, so they become bounds. */
static void cut_site(struct site_record *now, const struct site_record *old, struct cut cut) {
    now->first_start = less(now->first_start, cut.ticks);
    now->first_error_start = less(now->first_error_start, cut.ticks);
    now->last_end = less(now->last_end, cut.ticks);
    if (!old || !old->calls)
        return;
    SUBTRACT(calls);
    SUBTRACT(errors);
    SUBTRACT(total_ticks);
    SUBTRACT(amount_sum);
    SUBTRACT(same_arguments);
    SUBTRACT(interleaved);
    SUBTRACT(behind_work);
    SUBTRACT(recreated);
    SUBTRACT(covered_waits);
    SUBTRACT(captured);
    SUBTRACT(syncs);
    now->first_error = now->errors ? now->first_error : 0;
    now->max_ticks = least(now->max_ticks, now->total_ticks);
    now->amount_max = least(now->amount_max, now->amount_sum);
    now->first_ticks = now->calls ? now->total_ticks / now->calls : 0;
}

/* A graph that was captured earlier still needs the work of one call, so unused ones count as
 * captured. */
static void cut_product(struct product_record *now, const struct product_record *old) {
    if (now->calls <= old->calls) {
        now->captured = now->calls;
        return;
    }
    SUBTRACT(calls);
    SUBTRACT(captured);
    now->multiply_adds[1] -=
        old->multiply_adds[1] + (now->multiply_adds[0] < old->multiply_adds[0]);
    now->multiply_adds[0] -= old->multiply_adds[0];
}

/* Takes one call out of the fullest bucket, and returns that bucket. */
static unsigned take_typical(uint32_t *buckets, unsigned count) {
    unsigned fullest = 0;
    for (unsigned i = 0; i < count; i++)
        fullest = buckets[i] > buckets[fullest] ? i : fullest;
    buckets[fullest] = (uint32_t)less(buckets[fullest], 1);
    return fullest;
}

static void cut_timeline(struct detail_record *now, const struct detail_record *old,
                         struct cut cut) {
    for (unsigned i = 0; old && i < TIMELINE_SLOTS; i++) {
        uint32_t *slot =
            &now->timeline[(uint64_t)i >> less(now->timeline_shift, old->timeline_shift)];
        *slot = (uint32_t)less(*slot, old->timeline[i]);
    }
    uint32_t moved[TIMELINE_SLOTS] = {0};
    for (unsigned i = 0; i < TIMELINE_SLOTS; i++)
        moved[less(i, cut.ticks >> now->timeline_shift)] += now->timeline[i];
    memcpy(now->timeline, moved, sizeof moved);
}

/* `site` has been cut. Its distributions leave out its first call, so if that came before the cut,
 * a typical one takes its place. */
static void cut_detail(struct detail_record *now, const struct detail_record *old,
                       struct site_record *site, bool had_calls, struct cut cut) {
    if (now->timeline_shift >= 64)
        return;
    cut_timeline(now, old, cut);
    for (unsigned i = 0; old && i < LATENCY_BUCKETS; i++)
        SUBTRACT(latencies[i]);
    for (unsigned i = 0; old && i < GAP_BUCKETS; i++)
        SUBTRACT(gaps[i]);
    if (!had_calls)
        return;
    now->rounds = (struct round_maxima){0};
    unsigned slowest = LATENCY_BUCKETS - 1, longest_gap = GAP_BUCKETS - 1;
    while (slowest && !now->latencies[slowest])
        slowest--;
    if (slowest + 1 < LATENCY_BUCKETS)
        site->max_ticks = least(site->max_ticks, latency_bucket_floor(slowest + 1));
    while (longest_gap && !now->gaps[longest_gap])
        longest_gap--;
    now->gaps[longest_gap] = (uint32_t)less(now->gaps[longest_gap], 1); /* It spans the cut. */
    unsigned typical = take_typical(now->latencies, LATENCY_BUCKETS);
    if (site->calls > 1)
        site->first_ticks = least(latency_bucket_floor(typical), site->total_ticks);
    take_typical(now->timeline, TIMELINE_SLOTS);
}

static void cut_chunk(struct chunk_record *chunk, struct cut cut) {
    uint64_t start;
    size_t size = chunk->entry_size, kept = 0;
    if (size < sizeof start || chunk->count > (chunk->head.size - sizeof *chunk) / size)
        return;
    for (size_t i = 0; i < chunk->count; i++) {
        memcpy(&start, chunk->entries + i * size, sizeof start);
        if (start < cut.ticks)
            continue;
        start -= cut.ticks;
        memmove(chunk->entries + kept * size, chunk->entries + i * size, size);
        memcpy(chunk->entries + kept++ * size, &start, sizeof start);
    }
    chunk->count = (uint32_t)kept;
    chunk->lost_until = less(chunk->lost_until, cut.ticks);
}

/* An entry that was open at the cut begins there. */
static void cut_region(struct region_record *now, const struct region_record *old, struct cut cut) {
    uint64_t most[COUNT_KINDS] = {0};
    struct ended_entry recent[RECENT_ENTRIES] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < RECENT_ENTRIES; i++) {
        if (now->recent[i].start_ns < cut.monotonic_ns)
            continue;
        recent[kept++] = now->recent[i];
        for (size_t kind = 0; kind < COUNT_KINDS; kind++)
            if (now->recent[i].counts[kind] > most[kind])
                most[kind] = now->recent[i].counts[kind];
    }
    memcpy(now->recent, recent, sizeof recent);
    now->ends_less_starts -= old->ends_less_starts + (old->entries - old->ended) * cut.monotonic_ns;
    now->entries = less(now->entries, old->ended);
    SUBTRACT(ended);
    now->rounds = (struct round_maxima){0};
    for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
        SUBTRACT(counts[kind]);
        if (now->most[kind] == old->most[kind])
            memset(now->worst[kind], 0, sizeof now->worst[kind]);
        now->most[kind] =
            kept == now->entries ? most[kind] : least(now->most[kind], now->counts[kind]);
    }
}

/* The Python package has the highest moment of its block kept as that above a limit. Without one,
 * an earlier peak stays, with a start of 0. */
static bool has_own_peak(const struct space_record *now, const struct space_record *old) {
    return old && now->moments[MOMENT_PEAK].change <= old->changes &&
           now->moments[MOMENT_LIMIT].change >= old->changes && now->moments[MOMENT_LIMIT].change;
}

/* The chart cannot follow. */
static void cut_space(struct space_record *now, const struct space_record *old, struct cut cut) {
    memset(now->levels, 0, sizeof now->levels);
    if (old && now->moments[MOMENT_FAILURE].change <= old->changes)
        now->moments[MOMENT_FAILURE] = (struct moment){0};
    bool has_own = has_own_peak(now, old);
    if (has_own)
        now->moments[MOMENT_PEAK] = now->moments[MOMENT_LIMIT];
    for (size_t kind = 0; kind < MOMENT_KINDS; kind++)
        now->moments[kind].start = less(now->moments[kind].start, cut.ticks) + has_own;
}

/* Its space has been cut already. */
static void cut_holder(struct holder_record *now, const struct holder_record *old,
                       const struct space_record *space, const struct space_record *old_space,
                       struct cut cut) {
    uint64_t launches = old_space ? old_space->launches : 0;
    if (space && space->moments[MOMENT_PEAK].change == space->moments[MOMENT_LIMIT].change)
        now->at_moment[MOMENT_PEAK] = now->at_moment[MOMENT_LIMIT];
    if (old) {
        SUBTRACT(failures);
        now->allocations *= now->allocations != old->allocations; /* and so no history */
    }
    now->last_start = less(now->last_start, cut.ticks);
    now->last_progress = less(now->last_progress, launches);
    now->halved_progress = less(now->halved_progress, launches);
    for (size_t i = 0; i < HOLDER_SLOTS; i++) {
        now->slots[i].start = less(now->slots[i].start, cut.ticks);
        now->slots[i].progress = less(now->slots[i].progress, launches);
    }
}

/* NULL unless a whole record with this tag lies there, as this version writes it. */
static void *record_at(const struct profile_bytes *profile, record_ref ref, enum record_tag tag) {
    if (!ref || ref >= profile->header.used || ref % RECORD_ALIGNMENT)
        return NULL;
    struct record *record = (struct record *)(profile->bytes + ref);
    return record->tag == tag && record->fixed_size == record_fixed_size(tag) &&
                   record->size >= record->fixed_size && record->size % RECORD_ALIGNMENT == 0 &&
                   record->size <= profile->header.used - ref
               ? record
               : NULL;
}

static bool cut_record(struct profile_bytes *now, const struct profile_bytes *earlier,
                       record_ref ref, struct cut cut) {
    struct record *record = (struct record *)(now->bytes + ref);
    if (!layout_knows(record) || !record_at(now, ref, record->tag))
        return false;
    const struct record *old = record_at(earlier, ref, record->tag);
    if (ref < earlier->header.used && (!old || old->size != record->size))
        return false;
    if (record->tag == RECORD_COUNTS && old) {
        cut_counts((void *)record, (const void *)old);
    } else if (record->tag == RECORD_SITE) {
        cut_site((void *)record, (const void *)old, cut);
    } else if (record->tag == RECORD_DETAIL) {
        struct detail_record *detail = (void *)record;
        struct site_record *site = record_at(now, detail->site, RECORD_SITE);
        const struct site_record *old_site = record_at(earlier, detail->site, RECORD_SITE);
        if (site)
            cut_detail(detail, (const void *)old, site, old_site && old_site->calls, cut);
    } else if (record_is_chunk(record->tag)) {
        cut_chunk((void *)record, cut);
    } else if (record->tag == RECORD_PRODUCT && old) {
        cut_product((void *)record, (const void *)old);
    } else if (record->tag == RECORD_SPACE) {
        cut_space((void *)record, (const void *)old, cut);
    } else if (record->tag == RECORD_HOLDER) {
        record_ref space = ((const struct holder_record *)record)->space;
        cut_holder((void *)record, (const void *)old, record_at(now, space, RECORD_SPACE),
                   record_at(earlier, space, RECORD_SPACE), cut);
    } else if (record->tag == RECORD_REGION && old) {
        cut_region((void *)record, (const void *)old, cut);
    }
    return true;
}

static void cut_header(struct profile_header *now, const struct profile_header *old) {
    now->start = old->latest[old->latest_index];
    now->start_unix_ns += now->start.monotonic_ns - old->start.monotonic_ns;
    SUBTRACT(dropped_calls);
    SUBTRACT(slow_path_ns);
    for (size_t i = 0; i < CACHED_ATTRIBUTE_COUNT; i++)
        SUBTRACT(cache[i].served);
}

const char *since_subtract(struct profile_bytes *now, const struct profile_bytes *earlier) {
    const struct profile_header *old = &earlier->header;
    struct clock_pair moment = old->latest[old->latest_index];
    if (old->pid != now->header.pid || old->start_unix_ns != now->header.start_unix_ns ||
        old->used > now->header.used ||
        moment.ticks >= now->header.latest[now->header.latest_index].ticks)
        return "--since needs an earlier copy of this very profile";
    struct cut cut = {less(moment.ticks, old->start.ticks), moment.monotonic_ns};
    for (record_ref ref = record_size(now->header.size); ref < now->header.used;
         ref += ((const struct record *)(now->bytes + ref))->size)
        if (!cut_record(now, earlier, ref, cut))
            return "--since needs profiles that are whole, and from this version of cudaspy";
    cut_header(&now->header, old);
    return NULL;
}
