#include "timeline/stream_model.h"

static struct device_model *device_of(struct stream_model *model, const struct call *call) {
    struct device_model **device = &model->devices[call_device(call)];
    return *device ? *device : (*device = NEW(struct device_model));
}

static void extend(struct backlog *backlog, struct backlog other) {
    if (other.until_ns > backlog->until_ns)
        *backlog = other;
}

static inline struct backlog stream_backlog(struct stream_model *model, const struct call *call) {
    const struct device_model *device = device_of(model, call);
    struct backlog backlog = model->streams[call->stream];
    if (call_stream_kind(call) != STREAM_NON_BLOCKING)
        extend(&backlog, device->legacy);
    if (call_stream_kind(call) == STREAM_LEGACY)
        extend(&backlog, device->blocking);
    return backlog;
}

static inline void extend_stream(struct stream_model *model, const struct call *call,
                                 struct backlog backlog) {
    struct device_model *device = device_of(model, call);
    extend(&model->streams[call->stream], backlog);
    model->last_stream = call->stream > model->last_stream ? call->stream : model->last_stream;
    if (call_stream_kind(call) != STREAM_NON_BLOCKING)
        extend(call_stream_kind(call) == STREAM_LEGACY ? &device->legacy : &device->blocking,
               backlog);
}

/* The share of the device's threads that a kernel takes. A copy has engines of its own. */
static double occupancy(const struct call *call) {
    const struct site *site = call->site;
    if (site->api->class != CLASS_LAUNCH || !site->multiprocessors)
        return api_copies(site->api->class) ? 0 : 1;
    const uint32_t *block = site->shape.block;
    uint32_t threads = process_card(site->process, site->device).threads_per_multiprocessor;
    double share =
        (double)call->subject * block[0] * block[1] * block[2] /
        ((double)site->multiprocessors * (threads ? threads : MOST_THREADS_PER_MULTIPROCESSOR));
    return share < 1 ? share : 1;
}

struct span stream_model_queue(struct stream_model *model, const struct call *call,
                               const struct work *work) {
    struct device_model *device = device_of(model, call);
    struct backlog backlog =
        work->has_no_barrier ? (struct backlog){0} : stream_backlog(model, call);
    uint64_t start_ns = backlog.until_ns + (work->is_fused ? 0 : QUEUED_GAP_NS);
    if (start_ns < work->submitted_ns + START_LATENCY_NS)
        start_ns = backlog.since_ns = work->submitted_ns + START_LATENCY_NS;
    start_ns = work->start_ns ? work->start_ns : start_ns;
    backlog.until_ns = start_ns + work->duration_ns;
    if (work->shares_room) {
        uint64_t submitted_ns = work->submitted_ns;
        device->room_until_ns =
            (device->room_until_ns > submitted_ns ? device->room_until_ns : submitted_ns) +
            (uint64_t)(occupancy(call) * (double)work->duration_ns);
        if (device->room_until_ns > backlog.until_ns)
            backlog.until_ns = device->room_until_ns;
    }
    if (!work->has_no_barrier)
        extend_stream(model, call, backlog);
    extend(&device->all, backlog);
    if (!work->is_fused)
        device->in_flight[device->queued_count++ % MAX_IN_FLIGHT] = backlog.until_ns;
    model->done_ns = backlog.until_ns > model->done_ns ? backlog.until_ns : model->done_ns;
    return (struct span){start_ns, backlog.until_ns};
}

static struct backlog *event_of(struct stream_model *model, const struct call *call) {
    uint64_t key = hash_mix(0, call->subject);
    struct backlog *event = index_get(&model->events, key);
    return event ? event : index_put(&model->events, key, NEW(struct backlog));
}

enum edge_pass { AWAIT_EVENTS, CLEAR_EVENTS, RECORD_EVENTS };

static void follow_edges(struct stream_model *model, const struct call *call, enum edge_pass pass) {
    for (const struct edge *edge = call->site->process->edges.items + call->first_edge - 1;;
         edge++) {
        struct call like = {.site = call->site,
                            .subject = edge->event,
                            .stream = edge->stream,
                            .flags = edge->flags};
        if (edge->is_wait && pass == AWAIT_EVENTS)
            extend_stream(model, &like, *event_of(model, &like));
        else if (!edge->is_wait && pass == CLEAR_EVENTS)
            *event_of(model, &like) = (struct backlog){0};
        else if (!edge->is_wait && pass == RECORD_EVENTS)
            extend(event_of(model, &like), stream_backlog(model, &like));
        if (edge->is_last)
            return;
    }
}

void stream_model_await_events(struct stream_model *model, const struct call *call) {
    const struct api *api = call->site->api;
    if (call->first_edge)
        follow_edges(model, call, AWAIT_EVENTS);
    else if (api->effect == EFFECT_AWAIT_EVENT && api->stream &&
             !(call->flags & (CALL_CAPTURED | CALL_FAILED)))
        extend_stream(model, call, *event_of(model, call));
}

void stream_model_record_events(struct stream_model *model, const struct call *call) {
    const struct api *api = call->site->api;
    if (call->first_edge) {
        follow_edges(model, call, CLEAR_EVENTS);
        follow_edges(model, call, RECORD_EVENTS);
    } else if (api->effect == EFFECT_RECORD_EVENT &&
               !(call->flags & (CALL_CAPTURED | CALL_FAILED))) {
        /* A context that has no edge had no work. */
        *event_of(model, call) = api->stream ? stream_backlog(model, call) : (struct backlog){0};
    }
}

struct backlog stream_model_awaited(struct stream_model *model, const struct call *call) {
    /* A sync does not wait for legacy work that came after its stream's own. */
    if (call_waits(call) == WAITS_FOR_STREAM && call_stream_kind(call) == STREAM_BLOCKING &&
        !(call->flags & CALL_QUEUES_WORK))
        return model->streams[call->stream];
    return call_waits(call) == WAITS_FOR_EVENT    ? *event_of(model, call)
           : call_waits(call) == WAITS_FOR_DEVICE ? device_of(model, call)->all
                                                  : stream_backlog(model, call);
}

static void cut_back(struct backlog *backlog, uint64_t awaited_ns, uint64_t ended_ns) {
    if (backlog->until_ns > ended_ns && backlog->until_ns <= awaited_ns)
        backlog->until_ns = ended_ns;
}

/* Whatever was thought to end no later than the awaited work is taken to be over too. */
void stream_model_settle(struct stream_model *model, const struct call *call, uint64_t ended_ns) {
    uint64_t awaited_ns = stream_model_awaited(model, call).until_ns;
    if (awaited_ns <= ended_ns)
        return;
    struct device_model *device = device_of(model, call);
    for (size_t i = 0; i <= model->last_stream; i++)
        cut_back(&model->streams[i], awaited_ns, ended_ns);
    cut_back(&device->legacy, awaited_ns, ended_ns);
    cut_back(&device->blocking, awaited_ns, ended_ns);
    cut_back(&device->all, awaited_ns, ended_ns);
    model->done_ns = model->done_ns <= awaited_ns ? ended_ns : model->done_ns;
}

uint64_t stream_model_room_ns(struct stream_model *model, const struct call *call) {
    const struct device_model *device = device_of(model, call);
    return device->in_flight[device->queued_count % MAX_IN_FLIGHT];
}

bool call_only_waits(const struct call *call) {
    enum api_class class = call->site->api->class;
    return call_waits(call) && (class == CLASS_SYNC || class == CLASS_POLL ||
                                (call->flags & CALL_QUEUES_WORK && call->subject &&
                                 call->subject <= STAGED_COPY_BYTES));
}
