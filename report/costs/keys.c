#include "costs/keys.h"

#include "costs/work_class.h"
#include "costs/work_names.h"
#include "frames/pytorch.h"

uint64_t by_stack(struct symbolizer *symbolizer, const struct charge *charge) {
    (void)symbolizer;
    return (uintptr_t)charge->site->stack;
}

uint64_t by_api(struct symbolizer *symbolizer, const struct charge *charge) {
    (void)symbolizer;
    return (uintptr_t)charge->site->api;
}

uint64_t by_kernel(struct symbolizer *symbolizer, const struct charge *charge) {
    (void)symbolizer;
    return (uintptr_t)charge->kernel;
}

uint64_t by_region(struct symbolizer *symbolizer, const struct charge *charge) {
    (void)symbolizer;
    return hash_text(0, charge->region->name);
}

uint64_t by_place(struct symbolizer *symbolizer, const struct charge *charge) {
    return trace_place_hash(charge_trace(symbolizer, charge));
}

uint64_t by_line(struct symbolizer *symbolizer, const struct charge *charge) {
    return trace_line_hash(charge_trace(symbolizer, charge));
}

uint64_t by_work(struct symbolizer *symbolizer, const struct charge *charge) {
    return hash_text(0, work_name(symbolizer, charge->site, charge->kernel));
}

uint64_t by_operator(struct symbolizer *symbolizer, const struct charge *charge) {
    const char *name = trace_operator(charge_trace(symbolizer, charge));
    return name ? hash_text(0, name) : 0;
}

uint64_t by_class(struct symbolizer *symbolizer, const struct charge *charge) {
    return hash_text(0, work_class(symbolizer, charge));
}

uint64_t by_phase(struct symbolizer *symbolizer, const struct charge *charge) {
    return (uintptr_t)charge_trace(symbolizer, charge)->phase;
}

uint64_t by_graph(struct symbolizer *symbolizer, const struct charge *charge) {
    const struct graph_contents *graph = charge->site->graph;
    if (!graph)
        return by_place(symbolizer, charge);
    uint64_t key = hash_mix(graph->nodes.count, graph->is_inexact);
    FOR_EACH (node, graph->nodes)
        key = hash_mix(key, hash_sum((uintptr_t)node.site->stack, (uintptr_t)node.site->api,
                                     (uintptr_t)node.kernel, node.site->direction));
    return key;
}

/* The pauses between a backward pass's launches are spread over all of its nodes. */
uint64_t by_idle_cause(struct symbolizer *symbolizer, const struct charge *charge) {
    if (charge->site->host)
        return hash_mix(by_line(symbolizer, charge) + charge->cause, (uintptr_t)charge->site->api);
    bool is_pause = charge->cause == IDLE_LAUNCH || charge->cause == IDLE_HOST;
    return hash_mix((is_pause ? by_line : by_place)(symbolizer, charge) + charge->cause,
                    charge->from ? trace_line_hash(trace_of(symbolizer, charge->from->stack)) : 0);
}
