/* Reads CUPTI's times, and finds the call and the graph's node that each belongs to. */
#include "base/amounts.h"
#include "load/parser.h"

/* The thread's call that was under way then; NULL if the ring has none, or it gave no work. */
static const struct call *call_during(const struct process *process, uint16_t thread,
                                      uint64_t time_ns) {
    enum { MOST_CALLS_BETWEEN = 4096 };
    size_t end = process_first_call_from(process, time_ns + 1);
    for (size_t i = end; i-- && end - i < MOST_CALLS_BETWEEN;) {
        const struct call *call = &process->calls.items[i];
        if (call->thread == thread)
            return call->flags & CALL_QUEUES_WORK && time_ns <= call_end_ns(call) + 1 ? call : NULL;
    }
    return NULL;
}

static void add_submissions(struct index *calls, const struct parser *parser,
                            const struct chunk *chunk) {
    const uint16_t *thread = index_get(&parser->thread_numbers, hash_mix(0, chunk->record.table));
    for (size_t i = 0; thread && i < chunk->record.count; i++) {
        struct submission_entry entry;
        chunk_read(chunk, i, &entry, sizeof entry);
        const struct call *call =
            call_during(parser->process, *thread, parser_moment_ns(parser, (double)entry.start));
        if (call)
            index_put(calls, hash_mix(0, entry.number), (void *)call);
    }
}

static enum activity_kind kind_of(struct graph_member node) {
    return api_copies(node.site->api->class)       ? ACTIVITY_COPY
           : node.site->api->effect == EFFECT_FILL ? ACTIVITY_FILL
                                                   : ACTIVITY_KERNEL;
}

static uint64_t likeness(const struct graph_contents *graph, enum activity_kind kind,
                         const struct kernel *kernel) {
    return hash_sum((uintptr_t)graph, kind, (uintptr_t)(kernel ? kernel->symbol : NULL), 0);
}

/* The nodes of one graph that look alike to CUPTI. They are taken to run in their order. */
struct lookalikes {
    LIST(struct graph_member) nodes;
    uint64_t latest_launch_ns;
    size_t next;
};

static void add_lookalikes(struct index *all, const struct graph_contents *graph) {
    if (!graph || !index_add(all, hash_mix(0, (uintptr_t)graph)))
        return;
    FOR_EACH (node, graph->nodes) {
        uint64_t key = likeness(graph, kind_of(node), node.kernel);
        struct lookalikes *like = index_get(all, key);
        like = like ? like : index_put(all, key, NEW(struct lookalikes));
        LIST_ADD(like->nodes, node);
    }
}

/* It stands at the line that launches the graph. */
static const struct site *unlisted_site(struct index *sites, const struct site *launch,
                                        enum activity_kind kind, const struct kernel *kernel) {
    static const char *const names[] = {"cuLaunchKernel", "cuMemcpyAsync", "cuMemsetD8Async"};
    uint64_t key = hash_sum((uintptr_t)launch, kind, (uintptr_t)kernel, 1);
    struct site *site = index_get(sites, key);
    if (!site) {
        site = index_put(sites, key, memcpy(NEW(struct site), launch, sizeof *launch));
        site->api = api_by_name(names[kind]);
        site->kernel = kernel;
        site->graph = NULL;
    }
    return site;
}

static void find_node(struct index *known, struct activity *activity) {
    enum activity_kind kind = activity->kind;
    const struct graph_contents *graph = activity->launch->graph;
    const struct kernel *kernel = activity->origin.kernel;
    add_lookalikes(known, graph);
    struct lookalikes *like = graph ? index_get(known, likeness(graph, kind, kernel)) : NULL;
    if (!like) {
        activity->origin.site = unlisted_site(known, activity->launch, kind, kernel);
        activity->is_unlisted = true;
        return;
    }
    like->next = like->latest_launch_ns == activity->call_start_ns ? like->next : 0;
    like->latest_launch_ns = activity->call_start_ns;
    activity->origin = like->nodes.items[like->next++ % like->nodes.count];
}

static int by_call_and_start(const void *left, const void *right) {
    const struct activity *a = left, *b = right;
    return a->call_start_ns != b->call_start_ns ? ORDER(a->call_start_ns, b->call_start_ns)
           : a->thread != b->thread             ? ORDER(a->thread, b->thread)
                                                : ORDER(a->start_ns, b->start_ns);
}

static void add_activities(struct parser *parser, const struct chunk *chunk,
                           const struct index *calls) {
    for (size_t i = 0; i < chunk->record.count; i++) {
        struct activity_entry entry;
        chunk_read(chunk, i, &entry, sizeof entry);
        const struct call *call = index_get(calls, hash_mix(0, entry.number));
        if (!call || entry.kind > ACTIVITY_FILL)
            continue;
        /* The GPU's clock is mapped onto the host's only to within some microseconds. */
        uint64_t start_ns = parser_moment_ns(parser, (double)entry.start);
        start_ns = start_ns > call->start_ns ? start_ns : call->start_ns;
        uint64_t ns =
            parser_ns(parser, (double)((uint64_t)entry.ticks_high << 32 | entry.ticks_low));
        bool is_node = call->site->api->class == CLASS_GRAPH_LAUNCH;
        parser->process->activities.items[parser->process->activities.count++] = (struct activity){
            call->start_ns,
            start_ns,
            start_ns + ns,
            call->site,
            {call->site,
             is_node ? parser_find(parser, entry.kernel, RECORD_KERNEL) : call->site->kernel},
            call->thread,
            .kind = (uint8_t)entry.kind};
    }
}

/* A graph's launch has many activities, so their ring may be the shortest. The calls then begin
 * after the last that may have lost some. */
static void drop_incomplete(struct process *process, uint64_t lost_until_ns) {
    uint64_t last_ns = process->activities.items->call_start_ns;
    FOR_EACH (activity, process->activities)
        last_ns = activity.start_ns < lost_until_ns ? activity.call_start_ns : last_ns;
    size_t first = process_first_call_from(process, last_ns + 1);
    process->calls.items += first;
    process->calls.count -= first;
    process->has_lost_calls = true;
    while (process->activities.count && process->activities.items->call_start_ns <= last_ns)
        process->activities.items++, process->activities.count--;
}

void parse_activities(struct parser *parser) {
    struct process *process = parser->process;
    struct index calls = {0}, nodes = {0};
    uint64_t count = 0, lost_until = 0;
    FOR_EACH (chunk, parser->chunks) {
        if (chunk.record.head.tag == RECORD_ACTIVITIES) {
            count += chunk.record.count;
            raise_to(&lost_until, chunk.record.lost_until);
        }
        if (chunk.record.head.tag == RECORD_SUBMISSIONS)
            add_submissions(&calls, parser, &chunk);
    }
    process->activities.items = NEW_ARRAY(struct activity, count);
    FOR_EACH (chunk, parser->chunks)
        if (chunk.record.head.tag == RECORD_ACTIVITIES)
            add_activities(parser, &chunk, &calls);
    LIST_SORT(process->activities, by_call_and_start);
    if (lost_until && process->activities.count)
        drop_incomplete(process, parser_moment_ns(parser, (double)lost_until));
    FOR_EACH (activity, process->activities)
        if (activity.launch->api->class == CLASS_GRAPH_LAUNCH)
            find_node(&nodes, &process->activities.items[activity_index]);
}
