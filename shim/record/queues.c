#include "record/queues.h"

#include "common/hash.h"

enum { EVENT_SLOTS = 4096 };

atomic_uint queues_busy_count;

/* The latest record of the events that were recorded last. One that has lost its slot is unknown.
 */
static struct event {
    _Atomic uint64_t handle, latest_work;
    struct stream *_Atomic stream;
    _Atomic uint16_t capture;
} events[EVENT_SLOTS];

static struct event *event_slot(uint64_t handle) {
    return &events[hash_mix(0, handle) % EVENT_SLOTS];
}

/* Another thread may have queued more while this one waited. */
static void drain(struct stream *stream, uint64_t queued_by) {
    if (stream->may_be_busy && stream->latest_work <= queued_by &&
        atomic_exchange(&stream->may_be_busy, false))
        queues_busy_count--;
}

/* Returns when the latest work on those streams was queued. */
static uint64_t drain_device(int32_t device, uint64_t queued_by, enum stream_kind least_kind) {
    uint64_t latest_work = 0;
    for (struct stream *stream = streams, *end = streams + stream_count; stream < end; stream++) {
        if ((stream->device == device || stream == streams) && stream->kind >= least_kind) {
            latest_work = stream->latest_work > latest_work ? stream->latest_work : latest_work;
            drain(stream, queued_by);
        }
    }
    return latest_work;
}

/* Returns when the latest work that the call waited for was queued. */
static uint64_t follow_wait(struct queue_use use, int32_t device, uint64_t time) {
    if (use.waits == WAITS_FOR_DEVICE)
        return drain_device(device, time, STREAM_NON_BLOCKING);
    if (use.waits == WAITS_FOR_EVENT) {
        const struct event *event = event_slot(use.event);
        struct stream *stream = event->stream;
        uint64_t latest_work = event->latest_work;
        if (event->handle != use.event || !stream)
            return time;
        drain(stream, latest_work);
        return latest_work;
    }
    if (use.stream->kind == STREAM_LEGACY)
        return drain_device(use.stream->device, time, STREAM_BLOCKING);
    drain(use.stream, time);
    return use.stream->latest_work;
}

void queues_record_event(struct stream *stream, uint64_t handle) {
    struct event *event = event_slot(handle);
    event->handle = handle;
    event->stream = stream;
    event->capture = stream->capture;
    event->latest_work = stream->latest_work;
}

void queues_await_event(struct stream *stream, uint64_t handle) {
    const struct event *event = event_slot(handle);
    uint64_t awaited = event->latest_work;
    uint16_t capture = event->capture;
    if (event->handle != handle)
        return;
    if (awaited > stream->latest_work)
        stream->latest_work = awaited;
    if (capture && streams[capture].capture == capture)
        stream->capture = capture;
}

void queues_drain_context(struct context context, const struct observation *seen) {
    for (struct stream *stream = streams + 1; stream < streams + stream_count; stream++)
        if (stream_is_in(stream, context))
            drain(stream, queues_time(seen));
}

void queues_end_capture(struct stream *origin) {
    uint16_t capture = (uint16_t)(origin - streams);
    for (size_t i = 0; i < stream_count; i++)
        if (streams[i].capture == capture)
            streams[i].capture = 0;
}

bool queues_follow(struct queue_history *history, const struct observation *seen,
                   struct queue_use use, int32_t device) {
    uint64_t time = queues_time(seen);
    if (use.queues_work) {
        queues_add_work(history, use.stream, seen);
    } else if (seen->api->effect == EFFECT_RECORD_EVENT) {
        queues_record_event(use.stream, use.event);
    } else if (seen->api->effect == EFFECT_AWAIT_EVENT) {
        queues_await_event(use.stream, use.event);
    } else if (seen->api->effect == EFFECT_BEGIN_CAPTURE) {
        use.stream->capture = (uint16_t)(use.stream - streams);
    } else if (seen->api->effect == EFFECT_END_CAPTURE) {
        queues_end_capture(use.stream);
    }
    if (!use.waits)
        return false;
    bool leaves_later_work = follow_wait(use, device, time) < history->latest_work;
    if (seen->api->class != CLASS_SYNC)
        return false;
    uint64_t target = use.waits == WAITS_FOR_DEVICE  ? hash_mix(0, (uint32_t)device)
                      : use.waits == WAITS_FOR_EVENT ? use.event
                                                     : (uintptr_t)use.stream;
    bool joins_another = history->latest_target && history->latest_target != target;
    history->latest_target = target;
    return leaves_later_work || joins_another;
}

void queues_abandon_all(void) {
    for (size_t i = 0; i < stream_count; i++)
        drain(&streams[i], UINT64_MAX), streams[i].latest_work = 0;
}
