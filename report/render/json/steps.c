/* The steps, the regions and the ranks of the JSON report. */
#include "render/json/parts.h"

/* clang-format off */

json_t *json_run_steps(const struct run_steps *steps) {
    if (!steps->of_loop.count)
        return json_null();
    const struct steps *lead = steps->of_loop.items[0];
    json_t *per_step = json_object();
    for (size_t kind = 0; kind < COUNT_KINDS; kind++)
        json_object_set_new(per_step, measure_names[kind], json_count(steps->per_step[kind].median));
    return json_pack("{so so so so so so so}",
        "count", json_count(steps->count),
        "warmup", json_count(steps->warm_up),
        "loop", json_frame(lead->loop),
        "region", json_text(lead->region ? lead->region->name : NULL),
        "median_ns", json_count(steps->median_ns),
        "per_step", per_step,
        "bytes_per_step", json_count(steps->per_step[MEASURE_BYTES].median));
}

json_t *json_regions(const struct ledger *ledger) {
    total_list regions = totals_of(NULL, ledger->regions, KEYS(by_region), COST_HOST_NS);
    json_t *array = json_array();
    FOR_EACH (region, regions) {
        json_t *counts = json_object(), *most = json_object();
        for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++) {
            json_object_set_new(counts, measure_names[kind], json_count(region_total_calls(region, kind)));
            json_object_set_new(most, measure_names[kind], json_count(region_total_most(region, kind)));
        }
        json_array_append_new(array, json_pack("{so so so so so}",
            "name", json_text(region->lead->region->name),
            "entries", json_count(region->costs[COST_CALLS]),
            "total_ns", json_count(region->costs[COST_HOST_NS]),
            "counts", counts,
            "most", most));
    }
    return array;
}

static json_t *json_count_if(bool is_known, uint64_t count) {
    return is_known ? json_count(count) : json_null();
}

json_t *json_ranks(const struct ranks *ranks) {
    static const char *const signs[] = {
        [RANKS_BY_NCCL] = "nccl", [RANKS_BY_STEP_TIME] = "step-time", [RANKS_BY_GPU_WORK] = "gpu-work"};
    if (!ranks->list.count)
        return json_null();
    json_t *array = json_array();
    FOR_EACH (rank, ranks->list)
        json_array_append_new(array, json_pack("{si so si so so so so so sb ss?}",
            "rank", rank.process->rank,
            "host", json_text(rank.process->host),
            "pid", rank.process->pid,
            "steps", json_count_if(rank.steps, rank.steps),
            "step_ns", json_count_if(rank.steps, rank.step_ns),
            "window_ns", json_count_if(rank.window_ns, rank.window_ns),
            "busy_ns", json_count_if(rank.window_ns, rank.busy_ns),
            "nccl_ns", json_count_if(rank.window_ns && !rank.has_nccl_in_graph, rank.nccl_ns),
            "waited_for", rank.is_waited_for,
            "evidence", rank.is_waited_for ? signs[ranks->evidence] : NULL));
    return array;
}

/* clang-format on */
