#include "render/gpu_phrases.h"

#include "base/text.h"

enum { NAMED_DEVICES = 8 };

static const double OFTEN_IDLE_SHARE = 0.2, SLIGHT_SHARE = 0.01;

static double share_of(uint64_t ns, uint64_t whole_ns) {
    return whole_ns ? (double)ns / (double)whole_ns : 0;
}

double gpu_idle_share(const struct gpu_summary *gpu) {
    return share_of(gpu->idle_ns, gpu->window_ns);
}

bool gpu_is_often_idle(const struct gpu_summary *gpu) {
    return gpu && gpu_idle_share(gpu) > OFTEN_IDLE_SHARE;
}

static bool has_steps(const struct gpu_summary *gpu) {
    return gpu->steps && gpu->steps->in_windows;
}

/* The summary's times are sums. A reader wants those of one step, or else of one device. */
static const char *amount_of(const struct gpu_summary *gpu, uint64_t ns) {
    uint64_t parts = has_steps(gpu) ? gpu->steps->in_windows : gpu->devices.count;
    return text_duration(parts ? ns / parts : ns);
}

const char *phrase_idle_cause(enum idle_cause cause, const char *line, const char *from) {
    static const char *const causes[IDLE_CAUSE_COUNT] = {
        [IDLE_SYNC] = "after the sync at",
        [IDLE_SLOW_CALL] = "during slow CUDA calls at",
        [IDLE_COMPILE] = "while device code was compiled or loaded at",
        [IDLE_LAUNCH] = "between the launches from",
        [IDLE_HOST] = "while the host ran up to",
    };
    if (cause != IDLE_HOST || !from)
        return arena_format("%s %s", causes[cause], line);
    return strcmp(from, line) == 0 ? arena_format("while the host ran between calls from %s", line)
                                   : arena_format("while the host ran from %s to %s", from, line);
}

static const char *cause_of(const struct idle_total *idle, frame_namer *name) {
    return phrase_idle_cause(idle->cause, name(trace_location(idle->trace)),
                             idle->from ? name(trace_location(idle->from)) : NULL);
}

static const char *headline_of(const struct gpu_summary *gpu, frame_namer *name) {
    const char *busy = arena_format(
        "%s was busy for %s",
        gpu->devices.count > 1 ? arena_format("On average, each of %zu GPUs", gpu->devices.count)
                               : "The GPU",
        text_share(share_of(gpu->busy_ns, gpu->window_ns)));
    if (!has_steps(gpu))
        return arena_format("%s of %s", busy, amount_of(gpu, gpu->window_ns));
    const struct step_summary *steps = gpu->steps;
    return arena_format("%s of %s%s. %s of a step", text_amount(steps->count, "step"),
                        text_duration(steps->mean_ns),
                        steps->loop ? arena_format(" (%s)", name(steps->loop)) : "", busy);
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
    return share_of(device.busy_ns, device.window_ns);
}

static const char *device_text(const struct gpu_summary *gpu, struct device_time device) {
    return arena_format("%s on %s", text_share(busy_share(device)), device_label(gpu, device));
}

static const char *devices_text(const struct gpu_summary *gpu, bool in_full) {
    if (in_full || gpu->devices.count <= NAMED_DEVICES) {
        const char *list = NULL;
        FOR_EACH (device, gpu->devices)
            list = text_join(list, ", ", device_text(gpu, device));
        return arena_format("Busy for %s.", list);
    }
    struct device_time least = gpu->devices.items[0], most = least;
    FOR_EACH (device, gpu->devices) {
        least = busy_share(device) < busy_share(least) ? device : least;
        most = busy_share(device) > busy_share(most) ? device : most;
    }
    return arena_format("Busy for between %s and %s.", device_text(gpu, least),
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

struct gpu_phrases phrase_gpu(const struct gpu_summary *gpu, frame_namer *name, size_t limit) {
    struct gpu_phrases phrases = {0};
    bool in_full = limit == SIZE_MAX;
    uint64_t rest_ns = gpu->idle_ns;
    FOR_EACH (idle, gpu->idle) {
        double share = share_of(idle.ns, gpu->window_ns);
        bool is_needed = !idle_index && gpu_is_often_idle(gpu);
        if (idle_index == limit || (share < SLIGHT_SHARE && !in_full && !is_needed))
            break;
        LIST_ADD(phrases.idle, (struct idle_phrase){amount_of(gpu, idle.ns), cause_of(&idle, name),
                                                    share, idle.cause});
        rest_ns -= idle.ns < rest_ns ? idle.ns : rest_ns;
    }
    double rest = share_of(rest_ns, gpu->window_ns);
    if (phrases.idle.count && rest >= SLIGHT_SHARE)
        LIST_ADD(phrases.idle, (struct idle_phrase){amount_of(gpu, rest_ns), "elsewhere", rest,
                                                    IDLE_CAUSE_COUNT});
    phrases.headline =
        arena_format("%s%s", headline_of(gpu, name), phrases.idle.count ? ", and idle for" : ".");

    /* Ranks that wait in NCCL all seem busy. Their table tells them apart. */
    bool has_nccl = share_of(gpu->nccl_ns, gpu->window_ns) >= SLIGHT_SHARE;
    if (gpu->devices.count > 1 && (in_full || !has_nccl))
        LIST_ADD(phrases.remarks, devices_text(gpu, in_full));
    if (has_nccl)
        LIST_ADD(
            phrases.remarks,
            arena_format("For %s of the time, it was busy only with NCCL, which moves data and "
                         "waits for other ranks.",
                         text_share(share_of(gpu->nccl_ns, gpu->window_ns))));
    if (window_text(gpu))
        LIST_ADD(phrases.remarks, window_text(gpu));
    if (gpu->seems_shared)
        LIST_ADD(phrases.remarks,
                 "The GPU seems shared: the waits were longer than this run's work explains.");
    return phrases;
}

const char *phrase_no_gpu_time(const struct report *report) {
    return report->why_no_gpu_time ? arena_format("no GPU time: %s", report->why_no_gpu_time)
                                   : NULL;
}

const char *phrase_steps(const struct report *report, frame_namer *name) {
    const struct run_steps *steps = &report->steps;
    if (!steps->of_loop.count)
        return NULL;
    const char *counts = NULL;
    for (size_t measure = 0; measure < MEASURES; measure++)
        if (steps->per_step[measure].median || measure <= COUNT_SYNC)
            counts = text_join(counts, ", ",
                               measure_text(measure, (double)steps->per_step[measure].median));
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
