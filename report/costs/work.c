#include "costs/work.h"

void account_add_graph(struct account *account, const struct graph_contents *graph,
                       uint64_t launches) {
    for (size_t i = 0; graph && launches && i < graph->nodes.count; i++) {
        struct graph_member node = graph->nodes.items[i];
        struct charge *charge =
            account_charge(account, (struct charge){node.site, .kernel = node.kernel});
        charge->costs[COST_LAUNCHES] += launches;
        charge->costs[COST_IN_GRAPHS] += launches;
    }
}

total_list graph_work_of(struct symbolizer *symbolizer, const struct graph_contents *graph) {
    struct account nodes = {0};
    account_add_graph(&nodes, graph, 1);
    return totals_of(symbolizer, nodes.charges, KEYS(by_work, by_place), COST_LAUNCHES);
}

total_list work_origins(struct symbolizer *symbolizer, const struct total *work) {
    bool is_timed = work->costs[COST_GPU_SAMPLES] && !total_untimed_launches(work);
    return totals_of(symbolizer, work->charges, KEYS(by_place),
                     is_timed ? COST_GPU_NS : COST_LAUNCHES);
}

const struct trace *graph_launch_trace(struct symbolizer *symbolizer, const struct total *graph) {
    return total_trace(
        symbolizer, totals_of(symbolizer, graph->charges, KEYS(by_place), COST_LAUNCHES).items[0]);
}

const struct api *total_main_api(const struct total *total) {
    return totals_of(NULL, total->charges, KEYS(by_api), COST_HOST_NS).items[0]->lead->site->api;
}

struct work_shape work_shape_of(const struct total *work) {
    struct work_shape shape = {0};
    FOR_EACH (charge, work->charges) {
        const struct site *site = charge->site;
        if (site->api->class != CLASS_LAUNCH)
            continue;
        if (!shape.largest || site->amount_min < shape.least_blocks)
            shape.least_blocks = site->amount_min;
        if (!shape.largest || site->amount_max >= shape.largest->amount_max)
            shape.largest = site;
    }
    return shape;
}
