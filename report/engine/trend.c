#include "engine/trend.h"

#include <math.h>

#include "base/amounts.h"

enum { QUARTERS = 4, FEWEST_PERIODS = 8, FEWEST_STEPS = 8 };

typedef uint64_t period_value(const struct holder_period *period);

static uint64_t floor_blocks(const struct holder_period *period) {
    return period->floor.blocks;
}

static uint64_t floor_bytes(const struct holder_period *period) {
    return period->floor.bytes;
}

static uint64_t top_bytes(const struct holder_period *period) {
    return period->most_bytes;
}

static size_t quarter_start(const struct holder *holder, size_t quarter) {
    return holder->history.count * quarter / QUARTERS;
}

/* One fall anywhere, as when a list is emptied after an epoch, ends a rise. */
static bool rises(const struct holder *holder, period_value *value) {
    const struct holder_period *periods = holder->history.items;
    size_t count = holder->history.count;
    uint64_t before = 0;
    for (size_t quarter = 0; quarter < QUARTERS; quarter++) {
        uint64_t least = UINT64_MAX;
        for (size_t i = quarter_start(holder, quarter); i < quarter_start(holder, quarter + 1); i++)
            least = value(&periods[i]) < least ? value(&periods[i]) : least;
        if (least == UINT64_MAX || (quarter && least <= before))
            return false;
        before = least;
    }
    return value(&periods[count - 1]) > value(&periods[count - 3]);
}

static double slope(const struct holder_period *from, const struct holder_period *to,
                    period_value *value, uint64_t end_progress) {
    return (double)less(value(to), value(from)) /
           fmax(1, (double)less(end_progress, from->progress));
}

/* A cache that is filled by chance takes in less and less. */
static bool keeps_its_pace(const struct holder *holder, period_value *value) {
    const struct holder_period *periods = holder->history.items;
    const struct holder_period *first = &periods[quarter_start(holder, 1)],
                               *middle =
                                   &periods[(quarter_start(holder, 1) + holder->history.count) / 2],
                               *last = &periods[holder->history.count - 1];
    return slope(middle, last, value, last->progress) >=
           0.6 * slope(first, middle, value, middle->progress);
}

/* How many of the recent steps had begun by then. */
static size_t steps_begun(const struct steps *steps, uint64_t time_ns) {
    size_t low = 0, high = steps->recent.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (steps->recent.items[middle].start_ns + steps->process->skipped_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What a forward pass saves, the backward pass frees; what is left at the exit is not. */
static bool is_freed_in_time(const struct holder *holder) {
    enum { NOTABLE_DIVISOR = 20 };
    uint64_t end = holder->space->progress;
    return holder->halved_progress && less(end, holder->halved_progress) > end / NOTABLE_DIVISOR;
}

static uint64_t launches_meanwhile(const struct holder *holder) {
    return less(holder->last_progress, holder->history.items[0].progress);
}

/* Weights come with no launch, or with one or two that fill them. */
static bool is_beside_work(const struct holder *holder) {
    enum { LAUNCHES_TO_A_BLOCK = 3 };
    return launches_meanwhile(holder) >= LAUNCHES_TO_A_BLOCK * holder->allocations;
}

static bool lasts(const struct holder *holder, const struct steps *steps) {
    enum { PAUSES = 3, LEAST_PART_DIVISOR = 10, SLIGHT_DIVISOR = 20 };
    uint64_t span = launches_meanwhile(holder), end = holder->space->progress;
    uint64_t after = less(end, holder->last_progress);
    if (span < FEWEST_STEPS || span < end / LEAST_PART_DIVISOR)
        return false;
    if (after <= PAUSES * span / holder->allocations)
        return true;
    if (!steps)
        return after <= span / SLIGHT_DIVISOR;
    /* Something else may follow the steps, such as a last evaluation. */
    size_t begun = steps_begun(steps, holder->last_ns);
    size_t covered = begun - steps_begun(steps, holder->history.items[0].start_ns);
    return is_beside_work(holder) && covered >= FEWEST_STEPS &&
           steps->recent.count - begun <= 1 + PAUSES * covered / holder->allocations;
}

/* The steps are counted where the ring has them, and otherwise judged by their usual length. */
static double bytes_of_a_step(const struct holder *holder, const struct steps *steps) {
    const struct holder_period *periods = holder->history.items;
    const struct holder_period *last = &periods[holder->history.count - 1];
    size_t end = steps_begun(steps, last->start_ns);
    for (const struct holder_period *from = &periods[quarter_start(holder, 1)]; from < last;
         from++) {
        size_t begun = steps_begun(steps, from->start_ns);
        if (begun && end > begun)
            return (double)less(last->floor.bytes, from->floor.bytes) / (double)(end - begun);
    }
    const struct step *first = steps->recent.items, *latest = first + steps->recent.count - 1;
    double step_ns =
        (double)(latest->start_ns + latest->ns - first->start_ns) / (double)steps->recent.count;
    const struct holder_period *from = &periods[quarter_start(holder, 1)];
    return !steps_are_all_recent(steps) && last->start_ns > from->start_ns
               ? (double)less(last->floor.bytes, from->floor.bytes) * step_ns /
                     (double)(last->start_ns - from->start_ns)
               : 0;
}

struct trend trend_of(const struct holder *holder, const struct steps *steps) {
    if (holder->history.count < QUARTERS || !holder->stack)
        return (struct trend){0};
    const struct holder_period *first = holder->history.items,
                               *last = first + holder->history.count - 1;
    bool piles_up = rises(holder, floor_blocks) && rises(holder, floor_bytes);
    period_value *value = piles_up ? floor_bytes : top_bytes;
    struct trend trend = {.has_piled_up = piles_up,
                          .has_risen = piles_up || rises(holder, top_bytes),
                          .is_beside_work = is_beside_work(holder)};
    if (!trend.has_risen || holder->history.count < FEWEST_PERIODS ||
        !keeps_its_pace(holder, value) || is_freed_in_time(holder) || !lasts(holder, steps))
        return trend;
    trend.kind = piles_up ? TREND_PILES_UP : TREND_SWELLS;
    trend.bytes = less(holder->most_bytes, piles_up ? first->floor.bytes : first->most_bytes);
    /* A buffer that is freed again leaves nothing, however it grows. */
    trend.step_bytes = steps ? bytes_of_a_step(holder, steps) : 0;
    trend.block_bytes = piles_up
                            ? (double)less(last->floor.bytes, first->floor.bytes) /
                                  fmax(1, (double)less(last->floor.blocks, first->floor.blocks))
                            : 0;
    return trend;
}

uint64_t holder_usual_bytes(const struct holder *holder) {
    LIST(double) tops = {0};
    FOR_EACH (period, holder->history)
        LIST_ADD(tops, (double)period.most_bytes);
    LIST_SORT(tops, doubles_ascending);
    return tops.count ? (uint64_t)tops.items[(tops.count - 1) / 2] : 0;
}

bool holder_varies(const struct holder *holder) {
    for (size_t i = 1; i + 1 < holder->history.count; i++)
        if (holder->history.items[i].most_bytes < holder->most_bytes - holder->most_bytes / 20)
            return !rises(holder, floor_blocks);
    return false;
}
