#include "analysis/graphs.h"

#include "analysis/work_names.h"

struct tally {
    struct graph_total total;
    const struct graph_contents *graph;
    uint64_t most_launches; /* from one line */
    struct index launches_by_line;
};

/* Graphs whose contents are unknown are told apart by the line that launches them. */
static uint64_t key_of(const struct graph_contents *graph, const struct trace *launch) {
    if (!graph)
        return trace_place_hash(launch);
    uint64_t key = hash_mix(graph->nodes.count, graph->is_inexact);
    FOR_EACH (node, graph->nodes)
        key = hash_mix(key, hash_sum((uintptr_t)node.site->stack, (uintptr_t)node.site->api,
                                     (uintptr_t)node.kernel, node.site->direction));
    return key;
}

static void add_launches(struct tally *tally, const struct site *site, uint64_t launches,
                         const struct trace *trace, const struct timeline *timeline) {
    tally->total.launches += launches;
    uint64_t *from_line = index_number(&tally->launches_by_line, trace_place_hash(trace));
    if ((*from_line += launches) > tally->most_launches) {
        tally->most_launches = *from_line;
        tally->total.trace = trace;
    }
    if (timeline) {
        tally->total.gpu_ns += timeline_site_gpu_ns(timeline, site);
        tally->total.gpu_samples += durations_site_samples(&timeline->schedule.durations, site);
    }
}

static int most_runs_first(const void *left, const void *right) {
    const struct graph_work *a = *(struct graph_work *const *)left;
    const struct graph_work *b = *(struct graph_work *const *)right;
    return a->nodes != b->nodes ? ORDER(b->nodes, a->nodes) : ORDER(a->order, b->order);
}

static struct graph_work *work_for(struct symbolizer *symbolizer, struct graph_total *total,
                                   struct index *by_line, struct graph_member node) {
    struct graph_work wanted = {work_name(symbolizer, node.site, node.kernel),
                                trace_of(symbolizer, node.site->stack), !other_work_name(node.site),
                                .order = total->work.count};
    uint64_t key = hash_text(trace_place_hash(wanted.trace), wanted.name);
    struct graph_work *work = index_get(by_line, key);
    if (!work) {
        LIST_ADD(total->work, work = index_put(by_line, key, NEW(struct graph_work)));
        *work = wanted;
    }
    return work;
}

static void list_work(struct symbolizer *symbolizer, struct graph_total *total,
                      const struct graph_contents *graph) {
    struct index by_node = {0}, by_line = {0};
    FOR_EACH (node, graph->nodes) {
        uint64_t key = hash_mix((uintptr_t)node.site, (uintptr_t)node.kernel);
        struct graph_work *work = index_get(&by_node, key);
        if (!work)
            work = index_put(&by_node, key, work_for(symbolizer, total, &by_line, node));
        work->nodes++;
        work->runs += total->launches;
    }
    LIST_SORT(total->work, most_runs_first);
    total->is_known = true;
    total->is_inexact = graph->is_inexact;
}

static int costliest_first(const void *left, const void *right) {
    const struct graph_total *a = *(struct graph_total *const *)left;
    const struct graph_total *b = *(struct graph_total *const *)right;
    uint64_t a_ns = a->gpu_samples ? a->gpu_ns : 0, b_ns = b->gpu_samples ? b->gpu_ns : 0;
    return a_ns != b_ns                 ? ORDER(b_ns, a_ns)
           : a->launches != b->launches ? ORDER(b->launches, a->launches)
                                        : ORDER(a->trace->hash, b->trace->hash);
}

graph_total_list graph_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                 const struct timelines *timelines) {
    LIST(struct tally *) tallies = {0};
    struct index by_key = {0};
    site_list sites = run_sites(run);
    FOR_EACH (site, sites) {
        if (site->api->class != CLASS_GRAPH_LAUNCH || !site_work_calls(site))
            continue;
        const struct trace *trace = trace_of(symbolizer, site->stack);
        uint64_t key = key_of(site->graph, trace);
        struct tally *tally = index_get(&by_key, key);
        if (!tally) {
            LIST_ADD(tallies, tally = index_put(&by_key, key, NEW(struct tally)));
            tally->graph = site->graph;
            tally->total.key = key;
        }
        add_launches(tally, site, site_work_calls(site), trace,
                     timelines_get(timelines, site->process));
    }
    graph_total_list totals = {0};
    FOR_EACH (tally, tallies) {
        if (tally->graph)
            list_work(symbolizer, &tally->total, tally->graph);
        LIST_ADD(totals, &tally->total);
    }
    LIST_SORT(totals, costliest_first);
    return totals;
}

const struct graph_total *graph_total_at(graph_total_list totals, const struct site *site) {
    if (!site->graph)
        return NULL;
    uint64_t key = key_of(site->graph, NULL);
    FOR_EACH (total, totals)
        if (total->key == key)
            return total;
    return NULL;
}
