#include "record/edges.h"

#include "record/graph_events.h"
#include "record/timeline.h"

struct origin {
    struct thread *thread;
    const struct site_record *site;
    const struct observation *seen;
    struct stream *stream;
};

static void add_edge(const struct origin *origin, struct stream *stream, uint64_t event,
                     bool is_wait) {
    if (is_wait)
        queues_await_event(stream, event);
    else
        queues_record_event(stream, event);
    uint16_t mark = is_wait ? STREAM_AWAITS_EVENT : STREAM_RECORDS_EVENT;
    timeline_add(origin->thread, origin->site, origin->seen,
                 (struct call_entry){.subject = timeline_handle_number(event),
                                     .flags = (uint8_t)(stream->kind << CALL_STREAM_SHIFT),
                                     .stream = (uint16_t)(stream - streams) | mark});
}

static void add_graph_edge(uint64_t event, bool is_wait, void *origin) {
    add_edge(origin, ((const struct origin *)origin)->stream, event, is_wait);
}

/* The stream that got work last is recorded last, since the shim keeps only one for an event. */
static void add_context_edges(const struct origin *origin, uint64_t event, bool is_wait) {
    struct context context = contexts_of_call(origin->seen, origin->thread->contexts.current);
    struct stream *latest = NULL;
    for (struct stream *stream = streams + 1; stream < streams + stream_count; stream++) {
        if (!stream_is_in(stream, context) || (!is_wait && !stream->may_be_busy))
            continue;
        add_edge(origin, stream, event, is_wait);
        latest = !latest || stream->latest_work > latest->latest_work ? stream : latest;
    }
    if (!is_wait)
        queues_record_event(latest ? latest : streams, event);
}

uint64_t edges_awaited_event(const struct thread *thread, const struct observation *seen) {
    if (!greens_exist || seen->api->class != CLASS_SYNC || !seen->api->context)
        return 0;
    struct context context = contexts_of_call(seen, thread->contexts.current);
    return context.serial & GREEN_SERIAL ? ~context_key(context) : 0;
}

void edges_follow(struct thread *thread, const struct site_record *site,
                  const struct observation *seen, struct stream *stream) {
    const struct api *api = seen->api;
    struct origin origin = {thread, site, seen, stream};
    if (api->class == CLASS_GRAPH_LAUNCH)
        graph_events_visit(call_argument(seen->call, 1), add_graph_edge, &origin);
    else if (api->class == CLASS_LAUNCH && kernels_event(api, seen->call))
        add_edge(&origin, stream, kernels_event(api, seen->call), false);
    else if (api->context && api->event)
        add_context_edges(&origin, call_argument(seen->call, api->event),
                          api->effect == EFFECT_AWAIT_EVENT);
    else if (edges_awaited_event(thread, seen))
        add_context_edges(&origin, edges_awaited_event(thread, seen), false);
}
