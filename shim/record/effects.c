#include "record/effects.h"

#include "record/arrays.h"
#include "record/counts.h"
#include "record/edges.h"
#include "record/gpu_time.h"
#include "record/graphs.h"
#include "record/sites.h"
#include "record/timeline.h"

static enum api_wait wait_of(const struct site_record *site, const struct observation *seen,
                             enum api_memory host) {
    const struct api *api = seen->api;
    /* Freeing nothing, or a pool's memory, does not wait. */
    bool frees_nothing = api->class == CLASS_DESTROY && api->waits &&
                         (seen->frees_to_pool || !call_argument(seen->call, 1));
    if (frees_nothing || seen->is_not_ready)
        return WAITS_FOR_NOTHING;
    return api_wait_of(api, site->key.direction, host, site_bytes(api, seen->call, api->class));
}

/* Returns false if there is nothing more to follow. An event is the capture's own, and so no node,
 * unless it is flagged as external. */
static bool follow_captured(struct site_record *site, const struct observation *seen,
                            struct queue_use *use) {
    enum { EXTERNAL = 1 };
    const struct api *api = seen->api;
    site->captured++;
    if (use->queues_work)
        graphs_add_captured(use->stream->capture, site);
    use->queues_work = false;
    use->waits = WAITS_FOR_NOTHING;
    if (!api->event || !api->flags || !(call_argument(seen->call, api->flags) & EXTERNAL))
        return true;
    graphs_add_captured_event(use->stream->capture, use->event, api->effect == EFFECT_AWAIT_EVENT);
    return false;
}

static struct call_entry follow_queues(struct site_record *site, struct thread *thread,
                                       const struct observation *seen) {
    const struct api *api = seen->api;
    struct context context = thread->contexts.current;
    enum api_memory host = api_copies(api->class) || api->effect == EFFECT_FILL
                               ? transfer_host_memory(api, seen->call, site->key.direction)
                               : MEMORY_DEVICE;
    struct queue_use use = {.event = api->event ? call_argument(seen->call, api->event) : 0,
                            .queues_work = api_queues_work(api),
                            .waits = wait_of(site, seen, host)};
    uint64_t green_event = api->context ? edges_awaited_event(thread, seen) : 0;
    if (green_event) {
        use.event = green_event;
        use.waits = WAITS_FOR_EVENT;
        edges_follow(thread, site, seen, NULL);
        queues_drain_context(contexts_of_call(seen, context), seen);
    }
    struct call_entry entry = {.subject = api->event || green_event
                                              ? timeline_handle_number(use.event)
                                              : timeline_work_subject(api, seen->call, api->class)};
    bool reaches_queues = use.waits;
    if (use.queues_work || api->stream) {
        use.stream = streams_of_call(seen, context, thread->serial);
        entry.stream = (uint16_t)(use.stream - streams);
        entry.flags = (uint8_t)(use.stream->kind << CALL_STREAM_SHIFT |
                                (use.stream->capture ? CALL_CAPTURED : 0));
        thread->latest_capture = use.stream->capture;
        reaches_queues = LIKELY(!use.stream->capture) || follow_captured(site, seen, &use);
    }
    if (reaches_queues)
        site->covered_waits += queues_follow(&thread->queues, seen, use, site->key.device);
    if (!green_event && !(entry.flags & CALL_CAPTURED))
        edges_follow(thread, site, seen, use.stream);
    entry.flags |= use.waits | (use.queues_work ? CALL_QUEUES_WORK : 0) |
                   (host == MEMORY_PAGEABLE ? CALL_PAGEABLE : 0);
    return entry;
}

/* A call that fails still counts for what it was meant to do. */
static bool would_wait(const struct site_record *site, const struct observation *seen) {
    return seen->api->class != CLASS_DESTROY && wait_of(site, seen, MEMORY_UNKNOWN);
}

/* A framework follows a copy that has already waited with a sync. The two are one wait. */
static void count_call(struct site_record *site, struct thread *thread,
                       const struct observation *seen, struct call_entry *entry) {
    enum api_class class = seen->api->class;
    bool waits = seen->status ? would_wait(site, seen) : entry->flags & CALL_WAIT_MASK;
    waits |=
        class == CLASS_ASYNC_COPY && site->is_awaited_outside && !(entry->flags & CALL_CAPTURED);
    bool is_sync =
        waits && class != CLASS_POLL && !(class == CLASS_SYNC && thread->copy_has_waited);
    unsigned kinds = count_kinds_of(seen->api, site->key.subject) | (unsigned)is_sync << COUNT_SYNC;
    if (waits || api_queues_work(seen->api))
        thread->copy_has_waited = waits && class == CLASS_ASYNC_COPY;
    if (kinds && !(entry->flags & CALL_CAPTURED))
        counts_add(site, kinds);
    site->syncs += is_sync;
    entry->stream |= is_sync ? STREAM_COUNTS_AS_SYNC : 0;
}

HOT_CODE void effects_follow(struct site_record *site, struct thread *thread,
                             struct observation seen) {
    const struct api *api = seen.api;
    struct call_entry entry = {0};
    if (seen.status) {
        if (api->effect == EFFECT_END_CAPTURE) /* It ends one that was invalidated too. */
            queues_end_capture(streams_of_call(&seen, thread->contexts.current, thread->serial));
    } else if (api->effect == EFFECT_MAP || api->effect == EFFECT_UNMAP ||
               api->effect == EFFECT_GET_POOL) {
        objects_follow(&seen);
    } else if (api->effect == EFFECT_CREATE_ARRAY || api->effect == EFFECT_GET_ARRAY_LEVEL) {
        arrays_note(&seen);
    } else if (api->class == CLASS_OTHER || api->object == CONTEXT) {
        contexts_follow(&thread->contexts, api, seen.variant, seen.call);
    } else if (api->class == CLASS_CREATE && api->object == STREAM) {
        streams_note_new(&seen, thread->contexts.current);
    } else {
        entry = follow_queues(site, thread, &seen);
    }
    count_call(site, thread, &seen, &entry);

    if (api->class == CLASS_POLL && !seen.status)
        timeline_add_poll(thread, site, &seen, entry);
    else if (api->class != CLASS_OTHER || seen.ticks >= TIMELINE_SLOW_TICKS)
        timeline_add(thread, site, &seen, entry);
    if (entry.flags & CALL_WAIT_MASK)
        gpu_time_collect();
}
