#include "analysis/gpu_summary.h"

#include "timeline/nccl.h"

static int largest_first(const void *left, const void *right) {
    return ORDER(((const struct idle_total *)right)->ns, ((const struct idle_total *)left)->ns);
}

static int largest_part_first(const void *left, const void *right) {
    return ORDER((*(struct idle_part *const *)right)->ns, (*(struct idle_part *const *)left)->ns);
}

static uint64_t line_hash(const struct trace *trace) {
    return trace ? frame_hash(trace_location(trace)) : 0;
}

/* Each line shows the stack of its largest part. */
static void add_idle(struct gpu_summary *summary, struct index *positions,
                     const struct timeline *timeline, struct symbolizer *symbolizer) {
    LIST(struct idle_part *) parts = {0};
    FOR_EACH (part, timeline->idle)
        LIST_ADD(parts, part);
    LIST_SORT(parts, largest_part_first);
    FOR_EACH (part, parts) {
        struct idle_total total = {part->cause, 0, timeline->schedule.process,
                                   trace_of(symbolizer, part->site->stack),
                                   part->from ? trace_of(symbolizer, part->from->stack) : NULL};
        /* The pauses between a backward pass's launches are spread over all of its nodes. */
        bool is_pause = total.cause == IDLE_LAUNCH || total.cause == IDLE_HOST;
        uint64_t place = is_pause ? line_hash(total.trace) : trace_place_hash(total.trace);
        uint64_t key = hash_mix(place + total.cause, line_hash(total.from));
        size_t *position = index_get(positions, key);
        if (!position) {
            position = index_put(positions, key, NEW(size_t));
            *position = summary->idle.count;
            LIST_ADD(summary->idle, total);
        }
        struct idle_total *sum = &summary->idle.items[*position];
        sum->ns += part->ns;
        sum->trace = trace_standing_for(sum->trace, total.trace);
        sum->from = trace_standing_for(sum->from, total.from);
    }
}

/* Those of the process with the most work. The others' windows count as so many of its steps. */
static const struct step_summary *steps_summed(const struct timeline *busiest, uint64_t window_ns) {
    const struct steady_steps *steps = &busiest->steps;
    if (!steps->starts.count)
        return NULL;
    struct step_summary *summary = NEW(struct step_summary);
    double windows = (double)window_ns / (double)timeline_window_ns(busiest);
    *summary = (struct step_summary){
        steps->count, steps->warm_up, (uint64_t)(windows * (double)steps_in_window(steps) + 0.5),
        timeline_window_ns(busiest) / steps_in_window(steps), steps->loop};
    return summary;
}

const struct gpu_summary *gpu_summary_of(timeline_list timelines, struct symbolizer *symbolizer) {
    enum { LEAST_WINDOW_NS = 1000 * 1000 }; /* A shorter one says nothing about the program. */
    struct gpu_summary *summary = NEW(struct gpu_summary);
    struct index positions = {0};
    const struct timeline *busiest = NULL;
    uint64_t most_busy_ns = 0;
    FOR_EACH (timeline, timelines) {
        if (timeline_window_ns(timeline) < LEAST_WINDOW_NS)
            continue;
        const struct process *process = timeline->schedule.process;
        FOR_EACH (use, timeline->devices) {
            LIST_ADD(summary->devices, (struct device_time){process, use.device, use.busy_ns,
                                                            timeline_window_ns(timeline)});
            summary->busy_ns += use.busy_ns;
            summary->window_ns += timeline_window_ns(timeline);
            if (use.busy_ns >= most_busy_ns)
                busiest = timeline, most_busy_ns = use.busy_ns;
        }
        add_idle(summary, &positions, timeline, symbolizer);
        summary->nccl_ns += nccl_time_of(timeline).alone_ns;
        summary->is_partial |= process_shows_loss(process);
        summary->seems_shared |= timeline->schedule.seems_shared;
        if (timeline->replay_error > summary->replay_error)
            summary->replay_error = timeline->replay_error;
    }
    if (!busiest)
        return NULL;
    summary->idle_ns = summary->window_ns - summary->busy_ns;
    LIST_SORT(summary->idle, largest_first);
    summary->steps = steps_summed(busiest, summary->window_ns);
    summary->start_up_ns = busiest->schedule.process->has_lost_calls ? 0 : busiest->window.start_ns;
    return summary;
}

static bool gives_work(const struct process *process) {
    FOR_EACH (site, process->sites)
        if (site_work_calls(site))
            return true;
    return false;
}

const char *gpu_summary_why_absent(const struct run *run) {
    FOR_EACH (process, run->processes) {
        if (!gives_work(process))
            continue;
        if (!(process->features & FEATURE_TIMELINE))
            return "the profile is from a cudaspy that did not measure it";
        switch (process->sampling_problem) {
        case SAMPLING_SWITCHED_OFF:
            return "it was switched off";
        case SAMPLING_NO_DRIVER:
            return "it needs the driver of CUDA 12 or later";
        case SAMPLING_REFUSED:
            return "the driver would not record events";
        default:
            return "no sampled work was seen to end, or the profile had no room for the samples";
        }
    }
    return NULL;
}
