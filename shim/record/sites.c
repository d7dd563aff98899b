#include "record/sites.h"

#include "record/clock.h"
#include "record/host_memory.h"
#include "record/kernels.h"
#include "record/objects.h"
#include "record/store.h"

enum { FIRST_TIMELINE_SHIFT = 16 };

/* These functions take the API's class as an argument, and are compiled once for each of the
 * frequent classes. A query then pays nothing for what only a copy or a launch needs. */
#define FOR_ONE_CLASS static inline __attribute__((always_inline))

/* The table of a thread's sites maps a key's hash to both records. */
struct site_refs {
    record_ref site, detail;
};

static uint64_t pack(struct site_refs refs) {
    return (uint64_t)refs.detail << 32 | refs.site;
}

static uint64_t byte_count(const struct api *api, const struct call_frame *call) {
    uint64_t bytes = call_argument(call, api->bytes);
    return api->rows ? bytes * call_argument(call, api->rows) : bytes;
}

static uint8_t direction(const struct api *api, const struct call_frame *call) {
    uint32_t kind = api->kind ? (uint32_t)call_argument(call, api->kind) : api->direction;
    return kind <= ON_DEVICE ? (uint8_t)kind : UNKNOWN_DIRECTION;
}

FOR_ONE_CLASS uint32_t subject(struct thread *thread, const struct observation *seen,
                               enum api_class class) {
    const struct api *api = seen->api;
    switch (class) {
    case CLASS_ATTRIBUTE:
        return (uint32_t)call_argument(seen->call, api->attribute);
    case CLASS_LAUNCH:
        return kernels_identify(thread, kernels_handle(api, seen->call), !seen->status);
    case CLASS_BUILD:
        return objects_build(api, seen->call, seen->status);
    case CLASS_DESTROY:
        return seen->creator;
    case CLASS_SYNC:
        return thread->previous_copy;
    default:
        return 0;
    }
}

static uint64_t hash_arguments(const struct api *api, const struct call_frame *call) {
    uint64_t hash = 0;
    for (unsigned i = 0; i < api->words && i < ARCH_REGISTER_WORDS; i++)
        hash = (hash << 9 | hash >> 55) ^ call->registers[i];
    return hash;
}

static __attribute__((noinline)) record_ref add_site(const struct thread *thread,
                                                     struct site_key key) {
    struct site_record site = {.key = key, .min_ticks = UINT64_MAX, .amount_min = UINT64_MAX};
    site.table = store_ref(thread->counts);
    lock_acquire();
    record_ref ref = key.stack ? store_append(RECORD_SITE, &site, sizeof site) : 0;
    lock_release();
    clock_calibrate(store_header);
    return ref;
}

static __attribute__((noinline)) record_ref add_detail(record_ref site) {
    struct detail_record detail = {.site = site, .timeline_shift = FIRST_TIMELINE_SHIFT};
    lock_acquire();
    record_ref ref = store_append(RECORD_DETAIL, &detail, sizeof detail);
    lock_release();
    return ref;
}

/* Makes room for the site's next call. A site of 0 means that there is none. */
static __attribute__((noinline)) struct site_refs
extend_site(struct thread *thread, struct site_key key, uint64_t hash, struct site_refs refs) {
    if (store_header->flags & PROFILE_FULL)
        return (struct site_refs){0};
    if (refs.site && !refs.detail)
        refs.detail = add_detail(refs.site);
    else
        refs = (struct site_refs){add_site(thread, key), 0};
    if (!refs.site || !map_put(&thread->sites, hash, pack(refs)))
        return (struct site_refs){0};
    return refs;
}

static __attribute__((noinline)) void widen_timeline(struct detail_record *detail, uint64_t time) {
    while (time >> detail->timeline_shift >= TIMELINE_SLOTS) {
        for (size_t i = 0; i < TIMELINE_SLOTS; i++)
            detail->timeline[i] =
                i < TIMELINE_SLOTS / 2 ? detail->timeline[2 * i] + detail->timeline[2 * i + 1] : 0;
        detail->timeline_shift++;
    }
    clock_calibrate(store_header);
}

/* Counters on different cores may disagree by a few ticks. */
static uint64_t elapsed(uint64_t from, uint64_t to) {
    return to > from ? to - from : 0;
}

FOR_ONE_CLASS void add_time(struct site_record *site, struct detail_record *detail,
                            const struct observation *seen, enum api_class class) {
    uint64_t ticks = elapsed(seen->start, seen->end);
    uint64_t start = elapsed(store_header->start.ticks, seen->start);
    if (!site->calls) {
        site->first_ticks = ticks;
        site->first_start = start;
    } else if (detail) {
        if (start >> detail->timeline_shift >= TIMELINE_SLOTS)
            widen_timeline(detail, start);
        detail->timeline[start >> detail->timeline_shift]++;
        unsigned gap = bit_length(elapsed(site->last_end, start));
        if (class != CLASS_ATTRIBUTE && class != CLASS_LAUNCH)
            detail->gaps[gap < GAP_BUCKETS ? gap : GAP_BUCKETS - 1]++;
        detail->latencies[latency_bucket(ticks)]++;
    }
    site->last_end = start + ticks;
    site->total_ticks += ticks;
    site->max_ticks = ticks > site->max_ticks ? ticks : site->max_ticks;
    site->min_ticks = ticks < site->min_ticks ? ticks : site->min_ticks;
}

static void add_amount(struct site_record *site, uint64_t amount) {
    site->amount_sum += amount;
    site->amount_max = amount > site->amount_max ? amount : site->amount_max;
    site->amount_min = amount < site->amount_min ? amount : site->amount_min;
}

static void add_launch(struct site_record *site, const struct observation *seen) {
    struct launch_shape shape = kernels_shape(seen->api, seen->call);
    uint64_t blocks = (uint64_t)shape.grid[0] * shape.grid[1] * shape.grid[2];
    if (blocks > site->amount_max)
        site->shape = shape;
    add_amount(site, blocks);
    if (!site->calls && !seen->status)
        site->multiprocessors = kernels_multiprocessors();
}

/* Looks at calls 1, 2, 4, 8 and so on, because a look costs a system call. */
static void sample_host_memory(struct site_record *site, const struct observation *seen) {
    const struct api *api = seen->api;
    if (site->calls & (site->calls + 1) || seen->status || site->key.direction == ON_DEVICE)
        return;
    bool from_pageable = api->from && site->key.direction != TO_HOST &&
                         host_memory_is_pageable(call_argument(seen->call, api->from));
    bool to_pageable = api->to && site->key.direction != TO_DEVICE &&
                       host_memory_is_pageable(call_argument(seen->call, api->to));
    site->sampled++;
    site->pageable += from_pageable || to_pageable;
}

/* What the call has in common with its predecessor, and what the thread did in between. */
FOR_ONE_CLASS void add_context(struct site_record *site, struct thread *thread,
                               const struct observation *seen, enum api_class class) {
    const struct api *api = seen->api;
    if (class == CLASS_OTHER) {
        uint64_t arguments = hash_arguments(api, seen->call);
        site->same_arguments += site->calls && arguments == site->last_arguments;
        site->last_arguments = arguments;
    }
    if (site->last_thread != thread->serial) {
        site->threads++;
        site->last_thread = thread->serial;
    }
    site->interleaved += site->calls && site->last_work != thread->work;
    site->last_work = thread->work;
    site->behind_work += thread->work != thread->work_at_wait;
    thread->work += class == CLASS_LAUNCH || class == CLASS_GRAPH_LAUNCH;
    if (api_waits(class, api->object))
        thread->work_at_wait = thread->work;
}

FOR_ONE_CLASS void record(struct thread *thread, const struct observation *seen,
                          enum api_class class) {
    const struct api *api = seen->api;
    bool is_copy = class == CLASS_COPY || class == CLASS_ASYNC_COPY;
    bool has_bytes = (is_copy || class == CLASS_CREATE || class == CLASS_WORK) && api->bytes;
    uint64_t bytes = has_bytes ? byte_count(api, seen->call) : 0;
    struct site_key key = {
        .api = api_id(api),
        .size_class = (uint8_t)bit_length(bytes),
        .direction = is_copy ? direction(api, seen->call) : UNKNOWN_DIRECTION,
        .stack = seen->stack,
        .device = api->device ? (int32_t)call_argument(seen->call, api->device) : thread->device,
        .subject = subject(thread, seen, class),
    };
    uint64_t hash =
        hash_mix((uint64_t)key.stack << 32 | key.api << 16 | key.size_class << 8 | key.direction,
                 (uint64_t)key.subject << 32 | (uint32_t)key.device);
    uint64_t packed = map_get(&thread->sites, hash);
    struct site_refs refs = {(record_ref)packed, (record_ref)(packed >> 32)};
    if (!refs.detail || ((struct site_record *)store_at(refs.site))->calls == UINT32_MAX)
        refs = extend_site(thread, key, hash, refs);
    thread->previous_copy = is_copy ? refs.site : 0;
    if (!refs.site) {
        store_count_dropped();
        return;
    }

    struct site_record *site = store_at(refs.site);
    add_time(site, refs.detail ? store_at(refs.detail) : NULL, seen, class);
    if (class == CLASS_LAUNCH)
        add_launch(site, seen);
    else if (has_bytes)
        add_amount(site, bytes);
    if (is_copy)
        sample_host_memory(site, seen);
    if (class == CLASS_OTHER && key.api == API_cudaSetDevice && !seen->status)
        thread->device = key.device;
    if (class == CLASS_CREATE)
        objects_create(api, seen->call, seen->status, refs.site, bytes);
    add_context(site, thread, seen, class);
    site->errors += seen->status != 0;
    site->calls++;
}

void sites_record(struct thread *thread, const struct observation *seen) {
    enum api_class class = seen->api->class;
    if (class == CLASS_ATTRIBUTE)
        record(thread, seen, CLASS_ATTRIBUTE);
    else if (class == CLASS_LAUNCH)
        record(thread, seen, CLASS_LAUNCH);
    else
        record(thread, seen, class);
}
