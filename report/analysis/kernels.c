#include "analysis/kernels.h"

#include "analysis/work_names.h"

struct totals {
    kernel_total_list list;
    struct index by_name, by_node;
};

static struct kernel_total *total_named(struct totals *totals, const char *name) {
    struct kernel_total *total = index_get(&totals->by_name, hash_text(0, name));
    if (!total) {
        total = index_put(&totals->by_name, hash_text(0, name), NEW(struct kernel_total));
        *total = (struct kernel_total){.name = name};
        LIST_ADD(totals->list, total);
    }
    return total;
}

static struct kernel_total *add_calls(struct totals *totals, const char *name,
                                      const struct site *site, const struct timeline *timeline) {
    struct kernel_total *total = total_named(totals, name);
    struct work_source source = {site->stack,
                                 site->calls > site->captured ? site->calls - site->captured : 0,
                                 timeline ? timeline_site_gpu_ns(timeline, site) : 0};
    LIST_ADD(total->sources, source);
    total->launches += source.launches;
    total->total_ns += site->total_ns;
    total->gpu_ns += source.gpu_ns;
    if (timeline)
        total->gpu_samples += durations_site_samples(&timeline->schedule.durations, site);
    return total;
}

enum node_kinds { KERNELS = 1, OTHER_WORK = 2 };

/* Adds the nodes of the graph that a site launches, if it does. */
static void add_graph(struct totals *totals, struct symbolizer *symbolizer, const struct site *site,
                      uint64_t launches, enum node_kinds kinds) {
    if (!site->graph || !launches)
        return;
    FOR_EACH (node, site->graph->nodes) {
        if (!(kinds & (other_work_name(node.site) ? OTHER_WORK : KERNELS)))
            continue;
        uint64_t key = hash_mix((uintptr_t)node.site, (uintptr_t)node.kernel);
        struct kernel_total *total = index_get(&totals->by_node, key);
        if (!total)
            total = index_put(&totals->by_node, key,
                              total_named(totals, work_name(symbolizer, node.site, node.kernel)));
        LIST_ADD(total->sources, (struct work_source){node.site->stack, .launches = launches});
        total->launches += launches;
        total->in_graphs += launches;
    }
}

static void add_shape(struct kernel_total *total, const struct site *site) {
    if (!total->has_shape || site->amount_min < total->least_blocks)
        total->least_blocks = site->amount_min;
    total->has_shape = true;
    if (site->amount_max >= total->most_blocks) {
        total->most_blocks = site->amount_max;
        total->shape = site->shape;
    }
}

static uint64_t known_gpu_ns(const struct kernel_total *total) {
    return total->gpu_samples ? total->gpu_ns : 0;
}

static int costliest_first(const void *left, const void *right) {
    const struct kernel_total *a = *(struct kernel_total *const *)left;
    const struct kernel_total *b = *(struct kernel_total *const *)right;
    return known_gpu_ns(a) != known_gpu_ns(b) ? ORDER(known_gpu_ns(b), known_gpu_ns(a))
           : a->launches != b->launches       ? ORDER(b->launches, a->launches)
                                              : strcmp(a->name, b->name);
}

kernel_total_list kernel_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                   const struct timelines *timelines) {
    struct totals totals = {0};
    site_list sites = run_sites(run);
    FOR_EACH (site, sites) {
        const struct timeline *timeline = timelines_get(timelines, site->process);
        if (site->api->class == CLASS_LAUNCH)
            add_shape(add_calls(&totals, kernel_name(symbolizer, site), site, timeline), site);
        add_graph(&totals, symbolizer, site, site_work_calls(site), KERNELS);
    }
    LIST_SORT(totals.list, costliest_first);
    return totals.list;
}

kernel_total_list other_work_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                       const struct timelines *timelines) {
    struct totals totals = {0};
    site_list sites = run_sites(run);
    FOR_EACH (site, sites) {
        const struct timeline *timeline = timelines_get(timelines, site->process);
        if (!timeline || !other_work_name(site))
            continue;
        add_calls(&totals, other_work_name(site)->many, site, timeline);
        add_graph(&totals, symbolizer, site, site_work_calls(site), OTHER_WORK);
    }
    LIST_SORT(totals.list, costliest_first);
    return totals.list;
}

kernel_total_list work_totals_in_window(struct symbolizer *symbolizer,
                                        const struct timeline *timeline) {
    struct totals totals = {0};
    struct index by_site = {0}, launches = {0};
    FOR_EACH (call, timeline->schedule.process->calls) {
        uint64_t ns = span_overlap_ns(timeline->schedule.placed[call_index].gpu, timeline->window);
        uint64_t key = hash_mix(0, (uintptr_t)call.site);
        struct kernel_total *total = index_get(&by_site, key);
        if (!ns)
            continue;
        if (!total) {
            const char *name = work_name(symbolizer, call.site, call.site->kernel);
            total = index_put(&by_site, key, total_named(&totals, name));
            total->gpu_samples += durations_site_samples(&timeline->schedule.durations, call.site);
        }
        total->launches++;
        total->gpu_ns += ns;
        if (call.site->graph)
            ++*index_number(&launches, key);
    }
    FOR_EACH (site, timeline->schedule.process->sites)
        if (site->graph)
            add_graph(&totals, symbolizer, site,
                      *index_number(&launches, hash_mix(0, (uintptr_t)site)), KERNELS | OTHER_WORK);
    LIST_SORT(totals.list, costliest_first);
    return totals.list;
}

struct work_origin work_origin_of(struct symbolizer *symbolizer, const struct kernel_total *total) {
    struct work_origin origin = {0};
    struct index weights = {0};
    uint64_t most = 0;
    FOR_EACH (source, total->sources) {
        const struct trace *trace = trace_of(symbolizer, source.stack);
        uint64_t *weight = index_number(&weights, trace_place_hash(trace));
        *weight += known_gpu_ns(total) && !total->in_graphs ? source.gpu_ns : source.launches;
        if (!origin.trace || *weight > most)
            origin.trace = trace, most = *weight;
    }
    origin.other_lines = weights.map.count - (origin.trace != NULL);
    return origin;
}
