#include "phrases/gpu.h"

#include <math.h>

#include "base/text.h"

enum { NAMED_DEVICES = 8 };

static bool has_steps(const struct gpu_summary *gpu) {
    return gpu->steps && gpu->steps->in_windows;
}

const char *phrase_idle_cause(enum idle_cause cause, const char *line, const char *from) {
    static const char *const causes[IDLE_CAUSE_COUNT] = {
        [IDLE_SYNC] = "after a sync",
        [IDLE_SLOW_CALL] = "during slow CUDA calls",
        [IDLE_COMPILE] = "while device code was compiled or loaded",
        [IDLE_LAUNCH] = "between launches",
        [IDLE_HOST] = "the host ran up to here",
    };
    if (!from || strcmp(from, line) == 0)
        return from ? "the host ran between its calls" : causes[cause];
    size_t file = strcspn(line, ":") + 1;
    bool is_near = line[file - 1] && strncmp(line, from, file) == 0;
    return arena_format("%s from %s%s", causes[cause], is_near ? "line " : "",
                        is_near ? from + file : from);
}

const char *phrase_idle_stretch(enum idle_cause cause, const char *line, const char *from) {
    return cause != IDLE_HOST ? arena_format("%s at %s", phrase_idle_cause(cause, line, NULL), line)
           : !from            ? arena_format("while the host ran up to %s", line)
           : strcmp(from, line) == 0
               ? arena_format("while the host ran between calls from %s", line)
               : arena_format("while the host ran from %s to %s", from, line);
}

const char *phrase_steady_state(const struct gpu_summary *gpu, frame_namer *name) {
    const struct step_summary *steps = gpu->steps;
    const char *card =
        gpu->device_name ? arena_format(" on %s", text_printable(gpu->device_name)) : "";
    if (!has_steps(gpu))
        return arena_format("%s of work%s", text_duration(gpu_part_ns(gpu, gpu->window_ns)), card);
    return arena_format("%s of %s%s%s", text_amount(steps->count, "step"),
                        text_duration(steps->mean_ns),
                        steps->loop ? arena_format(" (%s)", name(steps->loop)) : "", card);
}

/* Each process numbers its devices by itself, so only a card's identity tells how many there are.
 */
static const char *average_text(const struct gpu_summary *gpu) {
    struct index cards = {0}, processes = {0};
    bool are_known = true;
    FOR_EACH (device, gpu->devices) {
        index_add(&cards, hash_mix(0, device.card));
        index_add(&processes, hash_mix(0, (uintptr_t)device.process));
        are_known &= device.card != 0;
    }
    if (processes.map.count == 1 || (are_known && cards.map.count == gpu->devices.count))
        return text_amount(gpu->devices.count, "GPU");
    return arena_format(
        "%s%s", text_amount(processes.map.count, "process"),
        are_known ? arena_format(" that share %s", text_amount(cards.map.count, "GPU")) : "");
}

static const char *device_label(const struct gpu_summary *gpu, struct device_time device) {
    FOR_EACH (other, gpu->devices)
        if (other.process != device.process)
            return arena_format("GPU %d of %s", device.device,
                                device.process->rank >= 0
                                    ? arena_format("rank %d", device.process->rank)
                                    : arena_format("pid %d", device.process->pid));
    return arena_format("GPU %d", device.device);
}

static double busy_share(struct device_time device) {
    return (double)device.busy_ns / (double)device.window_ns;
}

static const char *device_text(const struct gpu_summary *gpu, struct device_time device) {
    return arena_format("%s on %s", text_share(busy_share(device)), device_label(gpu, device));
}

static const char *devices_text(const struct gpu_summary *gpu, bool in_full) {
    if (in_full || gpu->devices.count <= NAMED_DEVICES) {
        const char *list = NULL;
        FOR_EACH (device, gpu->devices)
            list = text_join(list, ", ", device_text(gpu, device));
        return arena_format(" Busy for %s.", list);
    }
    struct device_time least = gpu->devices.items[0], most = least;
    FOR_EACH (device, gpu->devices) {
        least = busy_share(device) < busy_share(least) ? device : least;
        most = busy_share(device) > busy_share(most) ? device : most;
    }
    return arena_format(" Busy for between %s and %s.", device_text(gpu, least),
                        device_text(gpu, most));
}

static const char *window_text(const struct gpu_summary *gpu) {
    const char *text = NULL;
    if (gpu->is_partial) {
        uint64_t devices = gpu->devices.count ? gpu->devices.count : 1;
        text = arena_format("This covers only the last %s.",
                            has_steps(gpu) ? text_amount(gpu->steps->in_windows / devices, "step")
                                           : text_duration(gpu->window_ns / devices));
    }
    if (!gpu->start_up_ns)
        return text;
    uint64_t warm_up = gpu->steps ? gpu->steps->warm_up : 0;
    return text_join(
        text, " ",
        arena_format("Start-up took %s%s, and is left out.", text_duration(gpu->start_up_ns),
                     warm_up ? arena_format(" with %s", text_amount(warm_up, "warm-up step"))
                             : ""));
}

string_list phrase_gpu_remarks(const struct gpu_summary *gpu, bool in_full) {
    string_list remarks = {0};
    /* Ranks that wait in NCCL all seem busy. Their table tells them apart. */
    bool has_nccl = gpu_share(gpu, gpu->nccl_ns) >= 0.01;
    if (gpu->devices.count > 1)
        LIST_ADD(remarks, arena_format("This is the average of %s.%s", average_text(gpu),
                                       in_full || !has_nccl ? devices_text(gpu, in_full) : ""));
    if (has_nccl)
        LIST_ADD(remarks,
                 arena_format(
                     "For %s of the time, the GPU was busy only with NCCL, which moves data and "
                     "waits for other ranks.",
                     text_share(gpu_share(gpu, gpu->nccl_ns))));
    if (window_text(gpu))
        LIST_ADD(remarks, window_text(gpu));
    if (has_steps(gpu) &&
        gpu->tail_ns > gpu->window_ns / gpu->devices.count / 4 + gpu->steps->mean_ns)
        LIST_ADD(remarks, arena_format("Kernels ran on for %s after the last step, which is left "
                                       "out. `--step FILE:LINE` chooses another loop.",
                                       text_duration(gpu->tail_ns)));
    if (gpu->seems_shared)
        LIST_ADD(remarks, "The GPU seems shared, so these times hold other work too, and fixes are "
                          "not modelled.");
    else if (gpu_is_unsure(gpu))
        LIST_ADD(remarks, arena_format("The busy share is unsure, by about %.0f points%s.",
                                       100 * fmin(1, gpu_share(gpu, gpu->error_ns)),
                                       gpu->wants_exact ? "" : "; `--exact` measures it"));
    if (gpu_share(gpu, gpu->graph_ns) >= 0.25 && !gpu->wants_exact)
        LIST_ADD(remarks, "`cudaspy run --exact` divides a graph's time among its kernels.");
    if (gpu->is_exact)
        LIST_ADD(remarks, "These times are CUPTI's, which slows the host a little.");
    return remarks;
}

static const char *steps_text(const struct report *report, frame_namer *name) {
    const struct run_steps *steps = &report->steps;
    const char *counts = NULL;
    for (size_t measure = 0; measure < MEASURES; measure++) {
        struct measure_summary each = steps->per_step[measure];
        if (each.median || measure <= COUNT_SYNC)
            counts = text_join(
                counts, ", ", measure_text(measure, each.median ? (double)each.median : each.mean));
    }
    if (report->gpu && has_steps(report->gpu))
        return arena_format("A step has %s.", counts);
    const struct steps *lead = steps->of_loop.items[0];
    const char *place = lead->region ? text_printable(lead->region->name)
                        : lead->loop ? name(lead->loop)
                                     : NULL;
    return arena_format("%s of %s%s, each with %s.", text_amount(steps->count, "step"),
                        text_duration(steps->median_ns), place ? arena_format(" (%s)", place) : "",
                        counts);
}

static const char *phases_text(const struct report *report) {
    total_list phases =
        totals_of(report->symbolizer, report->gpu->busy, KEYS(by_phase), COST_USUAL_NS);
    const char *list = NULL;
    bool has_phase = false;
    FOR_EACH (total, phases) {
        const char *phase = charge_trace(report->symbolizer, total->lead)->phase;
        has_phase |= phase != NULL;
        phase = phase ? phase : "other lines";
        if (gpu_share(report->gpu, total->costs[COST_USUAL_NS]) >= 0.01)
            list = text_join(
                list, ", ",
                arena_format("%s %s", phase,
                             text_duration(gpu_part_ns(report->gpu, total->costs[COST_USUAL_NS]))));
    }
    return has_phase && list ? arena_format("By the library's phases, the busy time is: %s.", list)
                             : NULL;
}

/* A few slight products are not worth a line. */
static const char *products_text(const struct report *report, bool in_full) {
    enum { SLIGHT_FLOPS_PER_NS = 100 };
    struct utilisation use = report->utilisation;
    if (!use.flops || (use.flops_per_ns < SLIGHT_FLOPS_PER_NS && !in_full))
        return NULL;
    return arena_format(
        "Products in cuBLAS do %s%s: %s/s%s. Fused attention, cuDNN and all other kernels are not "
        "counted.",
        text_flops(use.flops),
        !has_steps(report->gpu) ? ""
        : report->stalls.count  ? " a step on average, with the stalls"
                                : " a step",
        text_flops(1e9 * use.flops_per_ns),
        use.peak_share
            ? arena_format(", %s of the device's peak for their types", text_share(use.peak_share))
            : "");
}

string_list phrase_overview_remarks(const struct report *report, frame_namer *name, bool in_full) {
    string_list remarks = report->gpu ? phrase_gpu_remarks(report->gpu, in_full) : (string_list){0};
    const char *products = report->gpu ? products_text(report, in_full) : NULL,
               *phases = report->gpu ? phases_text(report) : NULL;
    if (products)
        LIST_ADD(remarks, products);
    if (phases)
        LIST_ADD(remarks, phases);
    if (report->steps.of_loop.count)
        LIST_ADD(remarks, steps_text(report, name));
    return remarks;
}
