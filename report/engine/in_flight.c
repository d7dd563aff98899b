#include "engine/in_flight.h"

#include "base/amounts.h"
#include "timeline/stream_model.h"

/* Work that was queued before these times has finished. */
struct finished {
    uint64_t device_ns;
    struct index streams;
    struct index events;  /* that a wait has seen happen */
    struct index samples; /* the starts of calls whose own events have been read */
};

static uint64_t *stream_ns(struct finished *finished, const struct call *call) {
    return index_number(&finished->streams, hash_mix(0, call->stream));
}

/* The calls come latest first. */
static void learn(struct finished *finished, const struct call *call) {
    uint64_t event_key = hash_mix(0, call->subject);
    bool is_record = call->site->api->effect == EFFECT_RECORD_EVENT;
    if (call_waits(call) == WAITS_FOR_DEVICE)
        raise_to(&finished->device_ns, call->start_ns);
    else if (call_waits(call) == WAITS_FOR_EVENT)
        *index_number(&finished->events, event_key) = true;
    else if (call->stream && (call_waits(call) == WAITS_FOR_STREAM ||
                              (is_record && *index_number(&finished->events, event_key))))
        raise_to(stream_ns(finished, call), call->start_ns);
    if (is_record) /* A wait is for the latest record. */
        *index_number(&finished->events, event_key) = false;
    uint64_t start_ns = call->start_ns + call->site->process->skipped_ns;
    if (call->stream && index_get(&finished->samples, hash_mix((uintptr_t)call->site, start_ns)))
        raise_to(stream_ns(finished, call), call_end_ns(call));
}

struct in_flight in_flight_at(const struct process *process, int device, uint64_t time_ns) {
    struct finished finished = {0};
    struct in_flight flight = {0};
    process_take_turn(process);
    FOR_EACH (sample, process->gpu_samples)
        index_add(&finished.samples, hash_mix((uintptr_t)sample.site, sample.start_ns));
    bool has_finished_one = false;
    for (size_t i = process_first_call_from(process, time_ns); i--;) {
        const struct call *call = &process->calls.items[i];
        if (call->site->device != device || call->flags & (CALL_FAILED | CALL_CAPTURED))
            continue;
        learn(&finished, call);
        enum api_class class = call->site->api->class;
        if (class != CLASS_LAUNCH && class != CLASS_GRAPH_LAUNCH)
            continue;
        uint64_t end_ns = call_end_ns(call);
        if (end_ns <= finished.device_ns || (call->stream && end_ns <= *stream_ns(&finished, call)))
            has_finished_one = true;
        else
            LIST_ADD(flight.launches, call);
    }
    flight.is_cut_off = process->has_lost_calls && !has_finished_one;
    return flight;
}
