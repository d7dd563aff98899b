/* The GPU's time and its work, in the JSON report. */
#include "costs/work_class.h"
#include "costs/work_names.h"
#include "frames/pytorch.h"
#include "render/json/parts.h"

/* clang-format off */

static json_t *json_idle(struct symbolizer *symbolizer, const struct total *idle) {
    return json_with_place(json_pack("{ss so so so}",
        "cause", idle_cause_word(idle->lead->cause),
        "state", json_host_state(idle->lead->site),
        "ns", json_count(idle->costs[COST_USUAL_NS]),
        "from", json_place(total_gap_start(symbolizer, idle))), total_trace(symbolizer, idle));
}

static json_t *json_busy(const struct gpu_summary *gpu, struct symbolizer *symbolizer) {
    total_list totals = totals_of(symbolizer, gpu->busy, KEYS(by_place, by_operator, by_class), COST_USUAL_NS);
    json_t *array = json_array();
    FOR_EACH (total, totals) {
        const struct trace *trace = total_trace(symbolizer, total);
        json_array_append_new(array, json_with_place(json_pack("{so so ss so}",
            "ns", json_count(total->costs[COST_USUAL_NS]),
            "operator", json_text(trace_operator(trace)),
            "class", work_class(symbolizer, total->lead),
            "kernel", json_text(work_name(symbolizer, total->lead->site, total->lead->kernel))), trace));
    }
    return array;
}

json_t *json_stalls(total_list stalls, struct symbolizer *symbolizer) {
    json_t *array = json_array();
    FOR_EACH (total, stalls)
        json_array_append_new(array, json_with_place(json_pack("{so so so ss so}",
            "state", json_host_state(total->lead->site),
            "count", json_count(total->costs[COST_STRETCHES]),
            "ns", json_count(total->costs[COST_HOST_NS]),
            "cause", idle_cause_word(total->lead->cause),
            "from", json_place(total_gap_start(symbolizer, total))), total_trace(symbolizer, total)));
    return array;
}

static json_t *json_device(const struct device_time *device) {
    return json_pack("{si si so so}",
        "pid", device->process->pid,
        "device", device->device,
        "busy_ns", json_count(device->busy_ns),
        "window_ns", json_count(device->window_ns));
}

static json_t *json_steps(const struct step_summary *steps) {
    if (!steps)
        return json_null();
    return json_pack("{so so so so so}",
        "count", json_count(steps->count),
        "warmup", json_count(steps->warm_up),
        "in_windows", json_count(steps->in_windows),
        "mean_ns", json_count(steps->mean_ns),
        "loop", json_frame(steps->loop));
}

json_t *json_gpu(const struct gpu_summary *gpu, struct symbolizer *symbolizer) {
    if (!gpu)
        return json_null();
    json_t *idle = json_array(), *devices = json_array();
    FOR_EACH (total, gpu->idle)
        json_array_append_new(idle, json_idle(symbolizer, total));
    FOR_EACH (device, gpu->devices)
        json_array_append_new(devices, json_device(&device));
    return json_pack("{so so so so so so so? so so so so sb sb sb so sb}",
        "device_name", json_text(gpu->device_name),
        "busy", json_busy(gpu, symbolizer),
        "busy_ns", json_count(gpu->busy_ns),
        "idle_ns", json_count(gpu->idle_ns),
        "window_ns", json_count(gpu->window_ns),
        "nccl_ns", json_count(gpu->nccl_ns),
        "replay_error", json_real(gpu->replay_error),
        "idle", idle,
        "devices", devices,
        "steps", json_steps(gpu->steps),
        "start_up_ns", json_count(gpu->start_up_ns),
        "partial", gpu->is_partial,
        "seems_shared", gpu->seems_shared,
        "exact", gpu->is_exact,
        "busy_error_ns", json_count(gpu->error_ns),
        "unsure", gpu_is_unsure(gpu));
}

static json_t *json_gpu_ns(const struct total *work) {
    return work->costs[COST_GPU_SAMPLES] ? json_count(work->costs[COST_GPU_NS]) : json_null();
}

static json_t *json_dimensions(const uint32_t sizes[3]) {
    return json_pack("[ooo]", json_count(sizes[0]), json_count(sizes[1]), json_count(sizes[2]));
}

static void add_shape(json_t *kernel, struct work_shape shape) {
    const struct site *largest = shape.largest ? shape.largest : &(struct site){0};
    json_object_set_new(kernel, "grid", json_dimensions(largest->shape.grid));
    json_object_set_new(kernel, "block", json_dimensions(largest->shape.block));
    json_object_set_new(kernel, "min_blocks", json_count(shape.least_blocks));
    json_object_set_new(kernel, "max_blocks", json_count(largest->amount_max));
}

json_t *json_work(const struct ledger *ledger, bool of_kernels) {
    struct symbolizer *symbolizer = ledger->symbolizer;
    total_list totals = totals_of(symbolizer, ledger->work, KEYS(by_work), COST_GPU_NS);
    json_t *array = json_array();
    FOR_EACH (work, totals) {
        if (!other_work_name(work->lead->site) != of_kernels)
            continue;
        total_list origins = work_origins(symbolizer, work);
        json_t *object = json_with_place(json_pack("{so so so so so so so}",
            "name", json_text(work_name(symbolizer, work->lead->site, work->lead->kernel)),
            "launches", json_count(work->costs[COST_LAUNCHES]),
            "in_graphs", json_count(work->costs[COST_IN_GRAPHS]),
            "total_ns", json_count(work->costs[COST_HOST_NS]),
            "gpu_ns", json_gpu_ns(work),
            "gpu_samples", json_count(work->costs[COST_GPU_SAMPLES]),
            "other_lines", json_count(origins.count - 1)), total_trace(symbolizer, origins.items[0]));
        if (of_kernels)
            add_shape(object, work_shape_of(work));
        json_array_append_new(array, object);
    }
    return array;
}

json_t *json_graphs(const struct ledger *ledger) {
    struct symbolizer *symbolizer = ledger->symbolizer;
    total_list graphs = totals_of(symbolizer, ledger->graphs, KEYS(by_graph), COST_GPU_NS);
    json_t *array = json_array();
    FOR_EACH (graph, graphs) {
        const struct graph_contents *contents = graph->lead->site->graph;
        total_list nodes = graph_work_of(symbolizer, contents);
        json_t *rows = contents ? json_array() : json_null();
        FOR_EACH (work, nodes)
            json_array_append_new(rows, json_with_place(json_pack("{so sb so so}",
                "name", json_text(work_name(symbolizer, work->lead->site, work->lead->kernel)),
                "is_kernel", !other_work_name(work->lead->site),
                "nodes", json_count(work->costs[COST_LAUNCHES]),
                "runs", json_count(work->costs[COST_LAUNCHES] * graph->costs[COST_LAUNCHES])), total_trace(symbolizer, work)));
        json_array_append_new(array, json_with_place(json_pack("{so so so sb so}",
            "launches", json_count(graph->costs[COST_LAUNCHES]),
            "gpu_ns", json_gpu_ns(graph),
            "gpu_samples", json_count(graph->costs[COST_GPU_SAMPLES]),
            "exact", contents && !contents->is_inexact,
            "work", rows), graph_launch_trace(symbolizer, graph)));
    }
    return array;
}

/* clang-format on */
