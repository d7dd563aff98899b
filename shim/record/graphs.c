#include "record/graphs.h"

#include "base/pool.h"
#include "record/executables.h"
#include "record/graph_draft.h"
#include "record/graph_events.h"
#include "record/kernels.h"
#include "store/store.h"

/* A graph, or a capture that is to become one. */
struct graph {
    struct graph_draft draft;
    struct event_node *events;
    uint64_t number;  /* in the order in which the shim heard of them */
    uintptr_t target; /* the graph that a capture adds to, if that exists already */
    bool replaces_target;
    bool is_stray; /* The shim has not seen it being made. */
};

static struct pool pool = {.item_bytes = sizeof(struct graph)};
static struct map graphs, captures; /* by handle, and by the number of the stream that began it */
static uint64_t latest_number;

/* A node does not say which graph it is in, so its removal casts doubt on all up to this number. */
static uint64_t doubted_number;

static struct graph *find(const struct map *map, uint64_t name) {
    return (struct graph *)map_get(map, hash_mix(0, name));
}

static void drop(struct map *map, uint64_t name) {
    struct graph *graph = find(map, name);
    if (!graph)
        return;
    map_put(map, hash_mix(0, name), 0);
    graph_draft_release(&graph->draft);
    graph_events_release(&graph->events);
    pool_give(&pool, graph);
}

/* An empty one, in the place of any that had this name. NULL if memory is short. */
static struct graph *renew(struct map *map, uint64_t name) {
    drop(map, name);
    struct graph *graph = pool_take(&pool);
    if (!graph || !map_put(map, hash_mix(0, name), (uintptr_t)graph)) {
        pool_give(&pool, graph);
        return NULL;
    }
    *graph = (struct graph){.number = ++latest_number};
    return graph;
}

static struct graph *find_or_add_stray(uintptr_t handle) {
    struct graph *graph = find(&graphs, handle);
    if (!graph && (graph = renew(&graphs, handle)))
        graph->is_stray = true;
    return graph;
}

static bool is_inexact(const struct graph *graph) {
    return !graph || graph->draft.is_inexact || graph->is_stray || graph->number <= doubted_number;
}

/* Either may be NULL, for one that is unknown. */
static void append(struct graph *graph, const struct graph *part) {
    if (!graph)
        return;
    graph->draft.is_inexact |= is_inexact(part);
    if (part && part != graph) {
        graph_draft_add(&graph->draft, part->draft.nodes, part->draft.count);
        graph_events_append(&graph->events, part->events);
    }
}

static void add_node(struct graph *graph, const struct site_record *site, record_ref kernel) {
    if (graph && site)
        graph_draft_add(&graph->draft, &(struct graph_node){store_ref(site), kernel}, 1);
    else if (graph)
        graph->draft.is_inexact = true;
}

static uintptr_t handle_at(const struct call_frame *call, unsigned argument) {
    const uintptr_t *handle = call_pointer(call, argument);
    return handle ? *handle : 0;
}

/* A library may ask for the graph of a capture in progress, and add nodes to it. Any other graph
 * that had this handle is gone. */
static struct graph *graph_of_capture(const struct graph *capture, uintptr_t handle) {
    if (capture && capture->target)
        return capture->replaces_target ? renew(&graphs, capture->target)
                                        : find_or_add_stray(capture->target);
    struct graph *graph = find(&graphs, handle);
    if (!capture || !graph || !graph->is_stray || graph->number < capture->number)
        return renew(&graphs, handle);
    graph->is_stray = false;
    return graph;
}

static void follow_capture(const struct observation *seen, uint16_t number) {
    if (seen->api->graph == GRAPH_END_CAPTURE) {
        const struct graph *capture = find(&captures, number);
        if (!seen->status)
            append(graph_of_capture(capture, handle_at(seen->call, 2)), capture);
        drop(&captures, number);
    } else if (!seen->status && number) {
        struct graph *capture = renew(&captures, number);
        if (capture && seen->api->graph == GRAPH_CAPTURE_INTO)
            capture->target = call_argument(seen->call, 2);
        if (capture && seen->api->graph == GRAPH_RECAPTURE) {
            capture->target = call_argument(seen->call, 3);
            capture->replaces_target = true;
        }
    }
}

/* The parameters begin with the function. The driver also takes a CUkernel, further on. */
static record_ref kernel_of_node(struct thread *thread, const struct observation *seen) {
    enum { DRIVER_KERNEL_AT = 7 };
    void *const *parameters = call_pointer(seen->call, 5);
    bool is_driver = seen->api->layer == LAYER_DRIVER;
    kernels_expect_launch(thread);
    return kernels_identify(thread, parameters[is_driver && !*parameters ? DRIVER_KERNEL_AT : 0],
                            is_driver);
}

static void add_event_node(struct graph *graph, uintptr_t node, uint64_t event, bool is_wait) {
    if (graph)
        graph_events_add(&graph->events, node, event, is_wait);
}

/* The parameters are the last argument. They begin with the node's type. */
static void add_any_node(struct graph *graph, const struct observation *seen) {
    enum { TYPE_WAIT = 6, TYPE_RECORD = 7, EVENT_AT = 2 };
    uint8_t version = seen->variant.version;
    const uint64_t *parameters =
        version == VERSION_UNKNOWN ? NULL : call_pointer(seen->call, version ? 6 : 5);
    uint32_t type = parameters ? (uint32_t)*parameters : 0;
    if (type == TYPE_WAIT || type == TYPE_RECORD)
        add_event_node(graph, handle_at(seen->call, 1), parameters[EVENT_AT], type == TYPE_WAIT);
    else
        append(graph, NULL);
}

static void instantiate(uintptr_t executable, const struct graph *graph) {
    graph_events_instantiate(executable, graph ? graph->events : NULL);
    executables_set(
        executable,
        graph ? graph_draft_store(graph->draft.nodes, graph->draft.count, is_inexact(graph)) : 0);
}

static void doubt_executable(uintptr_t executable) {
    record_ref ref = executables_find(executable);
    const struct graph_record *record = store_at(ref);
    if (ref && !record->is_inexact)
        executables_set(executable, graph_draft_store(record->nodes, record->count, true));
}

static void follow(const struct observation *seen, const struct site_record *site,
                   record_ref kernel) {
    const struct call_frame *call = seen->call;
    uintptr_t first = call_argument(call, 1), second = call_argument(call, 2);
    switch (seen->api->graph) {
    case GRAPH_CREATE:
        renew(&graphs, handle_at(call, 1));
        break;
    case GRAPH_CLONE: {
        struct graph *clone = renew(&graphs, handle_at(call, 1));
        append(clone, find(&graphs, second));
        break;
    }
    case GRAPH_ADD_KERNEL:
        add_node(find_or_add_stray(second), site, kernel);
        break;
    case GRAPH_ADD_CHILD:
        append(find_or_add_stray(second), find(&graphs, call_argument(call, 5)));
        break;
    case GRAPH_ADD_ANY:
        add_any_node(find_or_add_stray(second), seen);
        break;
    case GRAPH_ADD_RECORD:
    case GRAPH_ADD_WAIT:
        add_event_node(find_or_add_stray(second), handle_at(call, 1),
                       call_argument(call, seen->api->event), seen->api->graph == GRAPH_ADD_WAIT);
        break;
    case GRAPH_SET_EVENT:
        graph_events_replace(0, first, second);
        break;
    case GRAPH_SET_EXEC_EVENT:
        graph_events_replace(first, second, call_argument(call, seen->api->event));
        break;
    case GRAPH_REMOVE_NODE:
        doubted_number = latest_number;
        break;
    case GRAPH_INSTANTIATE:
        instantiate(handle_at(call, 1), find(&graphs, second));
        break;
    case GRAPH_UPDATE:
        instantiate(first, find(&graphs, second));
        break;
    case GRAPH_SWITCH_NODE:
        doubt_executable(first);
        break;
    default:
        break;
    }
}

void graphs_add_captured(uint16_t capture, const struct site_record *site) {
    lock_acquire();
    add_node(find(&captures, capture), site, 0);
    lock_release();
}

void graphs_add_captured_product(uint16_t capture, record_ref product) {
    lock_acquire();
    struct graph *graph = find(&captures, capture);
    store_header->required_features |= FEATURE_PRODUCTS;
    if (graph)
        graph_draft_add(&graph->draft, &(struct graph_node){.subject = product}, 1);
    lock_release();
}

void graphs_add_captured_event(uint16_t capture, uint64_t event, bool is_wait) {
    lock_acquire();
    add_event_node(find(&captures, capture), 0, event, is_wait);
    lock_release();
}

void graphs_before(const struct api *api, const struct call_frame *call) {
    lock_acquire();
    if (api->graph == GRAPH_DESTROY)
        drop(&graphs, call_argument(call, 1));
    else if (api->graph == GRAPH_DESTROY_EXEC)
        instantiate(call_argument(call, 1), NULL);
    lock_release();
}

void graphs_after(struct thread *thread, const struct observation *seen,
                  const struct site_record *site) {
    const struct api *api = seen->api;
    const struct stream *stream =
        api->stream ? streams_of_call(seen, thread->contexts.current, thread->serial) : NULL;
    record_ref kernel =
        api->graph == GRAPH_ADD_KERNEL && !seen->status ? kernel_of_node(thread, seen) : 0;
    lock_acquire();
    if (stream)
        follow_capture(seen, (uint16_t)(stream - streams));
    else if (!seen->status)
        follow(seen, site, kernel);
    lock_release();
}

void graphs_abandon(void) {
    map_clear(&graphs);
    map_clear(&captures);
    graph_draft_abandon();
    graph_events_abandon();
    executables_abandon();
}
