#include "gate/times.h"

#include <math.h>

#include "base/text.h"
#include "costs/keys.h"
#include "costs/work_names.h"
#include "frames/source.h"

enum { FEWEST_STEPS = 5 };

static const struct timeline *lead_timeline(const struct report *report) {
    return report->steps.of_loop.count
               ? timelines_get(&report->timelines, report->steps.of_loop.items[0]->process)
               : NULL;
}

const char *times_why_unsound(const struct report *report) {
    const struct gpu_summary *gpu = report->gpu;
    if (!gpu)
        return arena_format("the run has no GPU time, because %s",
                            report->why_no_gpu_time ? report->why_no_gpu_time
                                                    : "it gave a GPU too little work");
    if (!gpu->steps || !lead_timeline(report) ||
        usual_steps(&lead_timeline(report)->steps) < FEWEST_STEPS)
        return arena_format(
            "times need %d steps or more after the warm-up; --step chooses a loop or a region",
            FEWEST_STEPS);
    return gpu->seems_shared   ? "the GPU seems to have been shared with other work"
           : !gpu->device_name ? "the profile does not say which GPU it ran on"
                               : NULL;
}

static double step_deviation_ns(const struct timeline *timeline) {
    const struct steady_steps *steady = &timeline->steps;
    double sum = 0, squares = 0, count = (double)usual_steps(steady);
    process_take_turn(timeline->schedule.process);
    for (size_t step = 0, next = 0; step < steps_in_window(steady); step++) {
        if (next < steady->stalls.count && steady->stalls.items[next].step == step) {
            next++;
            continue;
        }
        double ns = (double)span_length_ns(
            (struct span){timeline->schedule.placed[steady->starts.items[step]].mark_ns,
                          timeline->schedule.placed[steady->starts.items[step + 1]].mark_ns});
        sum += ns, squares += ns * ns;
    }
    return sqrt(fmax(0, squares / count - sum * sum / (count * count)));
}

static const struct frame *location_of(struct symbolizer *symbolizer, const struct charge *charge) {
    return trace_location(charge_trace(symbolizer, charge));
}

/* A library's phases depend on what else a run holds, so they are not told apart. */
static uint64_t by_location(struct symbolizer *symbolizer, const struct charge *charge) {
    return frame_hash(location_of(symbolizer, charge));
}

static int in_source_order(const void *left, const void *right) {
    const struct timed_line *a = *(struct timed_line *const *)left,
                            *b = *(struct timed_line *const *)right;
    int order = strcmp(a->place.file, b->place.file);
    return order                    ? order
           : a->number != b->number ? ORDER(a->number, b->number)
                                    : ORDER(a->kind, b->kind);
}

static void add_lines(struct times *times, struct symbolizer *symbolizer, enum time_kind kind,
                      charge_list charges, double steps) {
    enum cost_kind cost = kind == TIME_STALL ? COST_HOST_NS : COST_USUAL_NS;
    total_list totals = totals_of(symbolizer, charges, KEYS(by_location), cost);
    FOR_EACH (total, totals) {
        const struct frame *frame = location_of(symbolizer, total->lead);
        const struct site *site = total->lead->site;
        struct timed_line *line = NEW(struct timed_line);
        *line = (struct timed_line){
            kind,
            *loop_name_of(frame, site->process),
            source_around(frame, site->process),
            kind == TIME_BUSY ? text_printable(work_name(symbolizer, site, total->lead->kernel))
                              : "",
            (double)total->costs[cost] / steps,
            kind == TIME_STALL ? total->costs[COST_STRETCHES] : 0,
            total,
            frame->line};
        LIST_ADD(times->lines, line);
    }
}

static charge_list charges_in(total_list totals) {
    charge_list charges = {0};
    FOR_EACH (total, totals)
        FOR_EACH (charge, total->charges)
            LIST_ADD(charges, charge);
    return charges;
}

const struct times *times_of(const struct report *report) {
    const struct gpu_summary *gpu = report->gpu;
    const struct timeline *lead = lead_timeline(report);
    struct times *times = NEW(struct times);
    *times = (struct times){text_printable(gpu->device_name),
                            steps_in_window(&lead->steps),
                            report->steps.per_step[COUNT_LAUNCH].median,
                            (double)gpu->steps->mean_ns,
                            (double)gpu_part_ns(gpu, gpu->busy_ns),
                            .deviation_ns = step_deviation_ns(lead),
                            .is_exact = gpu->wants_exact};
    add_lines(times, report->symbolizer, TIME_BUSY, gpu->busy, (double)gpu->steps->in_windows);
    add_lines(times, report->symbolizer, TIME_IDLE, charges_in(gpu->idle),
              (double)gpu->steps->in_windows);
    add_lines(times, report->symbolizer, TIME_STALL, charges_in(report->stalls),
              (double)report->steps.steady_count);
    LIST_SORT(times->lines, in_source_order);
    return times;
}
