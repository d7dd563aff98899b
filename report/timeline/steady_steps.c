#include "timeline/steady_steps.h"

static uint64_t step_ns(const struct schedule *schedule, const struct steps *steps, size_t step) {
    uint64_t start_ns = schedule->placed[steps->recent.items[step].marking_call].mark_ns;
    uint64_t end_ns = schedule->placed[steps->recent.items[step + 1].marking_call].mark_ns;
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

/* The first steps, for as long as they are far slower than the later half. The very first always
 * loads code. */
static size_t slow_steps(const struct schedule *schedule, const struct steps *steps) {
    enum { ENOUGH_TO_SPARE_ONE = 5, EARLY_STEPS = 3 };
    size_t count = steps->recent.count - 1, slow = count >= ENOUGH_TO_SPARE_ONE;
    uint64_t usual_ns = 0;
    for (size_t i = count / 2; i < count; i++)
        usual_ns += step_ns(schedule, steps, i) / (count - count / 2);
    while (slow < count / 2 &&
           (step_ns(schedule, steps, slow) > 3 * usual_ns ||
            (slow < EARLY_STEPS && step_ns(schedule, steps, slow + 1) > 4 * usual_ns)))
        slow++;
    return slow;
}

struct steady_steps steady_steps_of(const struct schedule *schedule, const struct steps *steps) {
    if (!steps || steps->recent.count < steps->first_steady + 2)
        return (struct steady_steps){0};
    bool has_first_steps = steps_are_all_recent(steps) && !steps->process->skipped_ns;
    size_t first = has_first_steps ? slow_steps(schedule, steps) : 0;
    first = first > steps->first_steady ? first : steps->first_steady;
    struct steady_steps steady = {.count = steps->count,
                                  .warm_up = steps->warm_up + first - steps->first_steady,
                                  .loop = steps->loop};
    for (size_t i = first; i < steps->recent.count; i++) {
        size_t start = steps->recent.items[i].marking_call;
        if (start < schedule->process->calls.count &&
            (!steady.starts.count || start > steady.starts.items[steady.starts.count - 1]))
            LIST_ADD(steady.starts, start);
    }
    return steady.starts.count > 1 ? steady : (struct steady_steps){0};
}
