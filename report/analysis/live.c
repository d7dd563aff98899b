#include "analysis/live.h"

#include "profile/recent.h"

static struct process *calls_from(const struct process *whole, size_t first) {
    struct process *process = memcpy(NEW(struct process), whole, sizeof *whole);
    if (first) {
        process->calls.items += first;
        process->calls.count -= first;
        process->has_lost_calls = true;
    }
    return process;
}

/* A step is counted by where it begins, since the latest may not have ended. */
static uint64_t step_start_ns(const struct steps *steps, size_t step) {
    const struct region *region = steps->region;
    return region ? region->recent.items[region->recent.count - steps->recent.count + step].start_ns
                  : steps->process->calls.items[steps->recent.items[step].marking_call].start_ns;
}

/* Each step counts for the part of it that lies in the window, so that a step of several seconds
 * gives a steady rate. The latest is expected to last as long as the one before it. */
static void measure_steps(struct live_view *view, struct span window) {
    const struct steps *steps = view->steps;
    if (steps->region && !steps_are_all_recent(steps) && step_start_ns(steps, 0) > window.start_ns)
        window.start_ns = step_start_ns(steps, 0);
    distribution times = {0};
    double count = 0;
    uint64_t ns = steps->recent.items[0].ns;
    FOR_EACH (step, steps->recent) {
        bool is_latest = step_index + 1 == steps->recent.count;
        uint64_t start_ns = step_start_ns(steps, step_index);
        ns = is_latest ? ns : step_start_ns(steps, step_index + 1) - start_ns;
        uint64_t within_ns = span_overlap_ns((struct span){start_ns, start_ns + ns}, window);
        count += within_ns ? (double)within_ns / (double)ns : 0;
        if (within_ns && (!is_latest || steps->region))
            LIST_ADD(times, (struct bin){step.ns, 1});
    }
    distribution_settle(&times);
    view->step_ns = distribution_quantile(times, 0.5);
    view->steps_per_second = count ? count * 1e9 / (double)(window.end_ns - window.start_ns) : 0;
}

/* The ring may still be filled by a loop that is over, such as the one that loaded the weights. */
static void find_steps(struct live_view *view, struct symbolizer *symbolizer, struct step_wish wish,
                       struct span window) {
    view->steps = steps_of(view->process, symbolizer, wish);
    if (!view->steps)
        return;
    measure_steps(view, window);
    if (view->steps_per_second || !view->calls || view->steps->region)
        return;
    size_t end_call = view->steps->recent.items[view->steps->recent.count - 1].end_call;
    const struct steps *later = steps_of(calls_from(view->process, end_call), symbolizer, wish);
    if (later) {
        view->steps = later;
        measure_steps(view, window);
    }
}

static void find_latest_call(struct live_view *view, struct symbolizer *symbolizer,
                             struct span window) {
    const struct process *process = view->process;
    const struct site *site = NULL;
    uint64_t end_ns = 0;
    FOR_EACH (call, process->calls) {
        view->calls += call_end_ns(&call) >= window.start_ns && call.start_ns <= window.end_ns;
        if (call_end_ns(&call) >= end_ns)
            site = call.site, end_ns = call_end_ns(&call);
    }
    view->latest = site ? trace_of(symbolizer, site->stack) : NULL;
    view->quiet_ns = process->wall_ns > end_ns ? process->wall_ns - end_ns : 0;
}

/* The process without the calls and the samples that no longer bear on the window. Work that was
 * queued earlier may still run, as far back as the last few waits or a full queue. */
static const struct process *lead_up_to(const struct process *whole, uint64_t start_ns) {
    enum { ENOUGH_WAITS = 3 };
    size_t first = whole->calls.count, queued = 0, waits = 0;
    while (first && queued < MAX_IN_FLIGHT && waits < ENOUGH_WAITS) {
        const struct call *call = &whole->calls.items[--first];
        bool is_earlier = call_end_ns(call) < start_ns;
        queued += is_earlier && call->flags & CALL_QUEUES_WORK;
        waits += is_earlier && call_waits(call);
    }
    struct process *process = calls_from(whole, first);
    recent_keep_samples(process, start_ns);
    return process;
}

struct live_view live_view_of(const struct run *run, struct symbolizer *symbolizer,
                              struct step_wish wish, uint64_t window_ns) {
    const struct process *process = run->processes.items[0];
    struct span window = span_within(
        (struct span){process->wall_ns > window_ns ? process->wall_ns - window_ns : 0, UINT64_MAX},
        (struct span){recent_ring_start_ns(process), process->wall_ns});
    struct live_view view = {process, .window_ns = window.end_ns - window.start_ns};
    find_latest_call(&view, symbolizer, window);
    find_steps(&view, symbolizer, wish, window);
    const struct process *latest = lead_up_to(process, window.start_ns);
    const struct timeline *timeline =
        process_has_gpu_time(process) ? timeline_within(latest, window, symbolizer) : NULL;
    view.ledger = ledger_within(latest, symbolizer, timeline, window);
    ledger_settle_names(&view.ledger, timeline ? timeline->gaps.sites.all : (site_list){0});
    view.gpu = timeline ? gpu_summary_of((timeline_list){&timeline, 1}, NULL, symbolizer) : NULL;
    view.why_no_gpu_time = process_has_gpu_time(process) ? NULL : gpu_summary_why_absent(run);
    return view;
}
