#include "analysis/step_times.h"

/* The next call after the last step may come much later, so that step ends with its own work. */
static uint64_t last_end_ns(const struct schedule *schedule, struct step step) {
    uint64_t end_ns = step.start_ns + step.ns;
    for (size_t i = step.first_call; i < step.end_call; i++)
        end_ns = schedule->placed[i].gpu.end_ns > end_ns ? schedule->placed[i].gpu.end_ns : end_ns;
    return end_ns;
}

static struct span modelled_span(const struct schedule *schedule, const struct steps *steps,
                                 size_t index) {
    struct step step = steps->recent.items[index];
    struct span span = {schedule->placed[step.first_call].mark_ns,
                        index + 1 < steps->recent.count
                            ? schedule->placed[steps->recent.items[index + 1].first_call].mark_ns
                            : last_end_ns(schedule, step)};
    /* A step that gives the GPU nothing takes none of its time. */
    return span_length_ns(span) ? span : (struct span){step.start_ns, step.start_ns + step.ns};
}

/* Half of the time goes to longer steps. Where short and long ones alternate, the plain median
 * would be one that hardly matters. But a quarter of the steps must be as long, or a rare stall
 * would pass for typical. */
static uint64_t typical_length_ns(const struct step_time *steps, size_t count) {
    distribution by_count = {0}, by_time = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t ns = span_length_ns(steps[i].span);
        LIST_ADD(by_count, (struct bin){ns, 1});
        LIST_ADD(by_time, (struct bin){ns, ns});
    }
    distribution_settle(&by_count);
    distribution_settle(&by_time);
    uint64_t middle_ns = distribution_quantile(by_time, 0.5);
    uint64_t most_ns = distribution_quantile(by_count, 0.75);
    return middle_ns < most_ns ? middle_ns : most_ns;
}

/* The last step lacks the pause before the next one, so it is typical only if it is alone. */
static const struct step_time *typical_of(const struct step_times *times) {
    const struct step_time *steps = times->recent.items;
    size_t first = 0, end = times->recent.count - (times->recent.count > 1);
    while (first + 1 < end && steps[first].number <= times->warm_up)
        first++;
    uint64_t typical_ns = typical_length_ns(steps + first, end - first);
    /* On a GPU that is never idle, the model makes many steps equal. The first ones are the least
     * typical of what the host does meanwhile. */
    size_t typical = (first + end) / 2;
    while (span_length_ns(steps[typical].span) != typical_ns)
        typical = typical + 1 < end ? typical + 1 : first;
    return &steps[typical];
}

/* The marker's calls are counted in periods all through the run, and there is one in each step. */
static void average_earlier(struct step_times *times, const struct steps *steps) {
    uint64_t left = times->count - times->recent.count, calls = 0, from_ns = 0;
    uint64_t until_ns = times->recent.items[0].on_host.start_ns;
    FOR_EACH (period, steps->marker->timeline) {
        if (calls && period.start_ns > from_ns && period.start_ns < until_ns && calls < left) {
            LIST_ADD(times->earlier,
                     (struct step_average){calls, (period.start_ns - from_ns) / calls});
            left -= calls, calls = 0, from_ns = period.start_ns;
        }
        from_ns = period_index ? from_ns : period.start_ns;
        calls += period.calls;
    }
    LIST_ADD(times->earlier,
             (struct step_average){left, span_length_ns((struct span){from_ns, until_ns}) / left});
}

struct step_times step_times_of(const struct report *report, const struct process *process) {
    const struct steps *steps = run_steps_get(&report->steps, process);
    const struct timeline *timeline = timelines_get(&report->timelines, process);
    if (!steps || !steps->recent.count)
        return (struct step_times){0};
    process_take_turn(process);
    uint64_t lost = steps_are_all_recent(steps) ? 0 : steps->count - steps->recent.count;
    struct step_times times = {
        .count = lost + steps->recent.count,
        .warm_up = timeline && timeline->steps.count ? timeline->steps.warm_up : steps->warm_up};
    FOR_EACH (step, steps->recent) {
        struct span on_host = {step.start_ns, step.start_ns + step.ns};
        LIST_ADD(times.recent,
                 (struct step_time){lost + step_index + 1, on_host,
                                    timeline ? modelled_span(&timeline->schedule, steps, step_index)
                                             : on_host});
    }
    times.typical = typical_of(&times);
    if (lost && steps->marker && steps->rounds && steps->marker->timeline.count)
        average_earlier(&times, steps);
    return times;
}
