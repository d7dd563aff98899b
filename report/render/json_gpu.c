/* The "gpu" object of the JSON report. */
#include "render/json.h"

/* clang-format off */

static json_t *json_idle(const struct idle_total *idle) {
    static const char *const causes[IDLE_CAUSE_COUNT] = {
        [IDLE_SYNC] = "sync", [IDLE_SLOW_CALL] = "slow-call", [IDLE_COMPILE] = "compile",
        [IDLE_LAUNCH] = "launch", [IDLE_HOST] = "host"};
    return json_with_place(json_pack("{ss so so}",
        "cause", causes[idle->cause],
        "ns", json_count(idle->ns),
        "from", json_place(idle->from)), idle->trace);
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

json_t *json_gpu(const struct gpu_summary *gpu) {
    if (!gpu)
        return json_null();
    json_t *idle = json_array(), *devices = json_array();
    FOR_EACH (total, gpu->idle)
        json_array_append_new(idle, json_idle(&total));
    FOR_EACH (device, gpu->devices)
        json_array_append_new(devices, json_device(&device));
    return json_pack("{so so so so so? so so so so sb sb}",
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
        "seems_shared", gpu->seems_shared);
}

/* clang-format on */
