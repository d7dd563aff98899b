#include "engine/trend.h"

#include <math.h>

#include "base/amounts.h"
#include "engine/sequel.h"

enum { QUARTERS = 4, FEWEST_ALLOCATIONS = 8, FEWEST_STEPS = 8 };

/* A holder's periods, from one of them to the last. */
struct stretch {
    const struct holder *holder;
    const struct holder_period *first, *last;
    size_t count;
    uint64_t allocations;
};

static struct stretch stretch_from(const struct holder *holder, size_t first) {
    size_t all = holder->history.count;
    return (struct stretch){holder, &holder->history.items[first], &holder->history.items[all - 1],
                            all - first, holder->allocations * (all - first) / all};
}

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

/* One fall anywhere, as when a list is emptied after an epoch, ends a rise. */
static bool rises(struct stretch stretch, period_value *value) {
    enum { FEWEST_PERIODS = 3 };
    size_t parts = stretch.count < QUARTERS ? stretch.count : QUARTERS;
    uint64_t before = 0;
    for (size_t part = 0; part < parts; part++) {
        uint64_t least = UINT64_MAX;
        for (size_t i = stretch.count * part / parts; i < stretch.count * (part + 1) / parts; i++)
            least = value(&stretch.first[i]) < least ? value(&stretch.first[i]) : least;
        if (part && least <= before)
            return false;
        before = least;
    }
    return stretch.count >= FEWEST_PERIODS && value(stretch.last) > value(stretch.last - 2);
}

static bool piles_up(struct stretch stretch) {
    return rises(stretch, floor_blocks) && rises(stretch, floor_bytes);
}

/* A leak may begin late. Unlike a list's last epoch, it then leaves all earlier levels far behind.
 */
static struct stretch latest_rise(const struct holder *holder) {
    const struct holder_period *periods = holder->history.items;
    size_t first = holder->history.count - 1;
    while (first && periods[first - 1].floor.blocks < periods[first].floor.blocks)
        first--;
    uint64_t earlier_bytes = 0;
    for (size_t i = 0; i < first; i++)
        raise_to(&earlier_bytes, periods[i].most_bytes);
    struct stretch late = stretch_from(holder, first);
    bool is_new = late.last->floor.bytes > 2 * earlier_bytes &&
                  late.last->floor.blocks >= late.first->floor.blocks + FEWEST_ALLOCATIONS;
    return is_new && piles_up(late) ? late : stretch_from(holder, 0);
}

static double slope(const struct holder_period *from, const struct holder_period *to,
                    period_value *value) {
    return (double)less(value(to), value(from)) /
           fmax(1, (double)less(to->progress, from->progress));
}

/* Its first periods may hold a warm-up, or the time before the leak. */
static const struct holder_period *settled(struct stretch stretch) {
    return stretch.first + (stretch.count + QUARTERS - 1) / QUARTERS;
}

/* A cache that is filled by chance takes in less and less. */
static bool keeps_its_pace(struct stretch stretch, period_value *value) {
    const struct holder_period *first = settled(stretch),
                               *middle = first + (stretch.last - first) / 2;
    return slope(middle, stretch.last, value) >= 0.6 * slope(first, middle, value);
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

static uint64_t launches_in(struct stretch stretch) {
    return less(stretch.holder->last_progress, stretch.first->progress);
}

/* Weights come with no launch, or with one or two that fill them. */
static bool is_beside_work(struct stretch stretch) {
    return (double)launches_in(stretch) >= 2.5 * (double)stretch.allocations;
}

/* To the end of the run, or of its steps: something else may follow those, such as an evaluation.
 */
static bool lasts(struct stretch stretch, const struct steps *steps) {
    enum { PAUSES = 3, LEAST_PART_DIVISOR = 10 };
    const struct holder *holder = stretch.holder;
    uint64_t span = launches_in(stretch), end = holder->space->progress;
    if (span < end / LEAST_PART_DIVISOR)
        return false;
    if (less(end, holder->last_progress) <= PAUSES * span / stretch.allocations)
        return true;
    size_t begun = steps ? steps_begun(steps, holder->last_ns) : 0;
    size_t covered = steps ? begun - steps_begun(steps, stretch.first->start_ns) : 0;
    return is_beside_work(stretch) && covered >= FEWEST_STEPS &&
           steps->recent.count - begun <= 1 + PAUSES * covered / stretch.allocations;
}

/* How many more blocks the holder had at the end of that span of launches than at its start. */
static uint64_t blocks_gained(const struct holder *holder, uint64_t from, uint64_t to) {
    const struct holder_period *first = NULL, *last = NULL;
    for (size_t i = 0; i < holder->history.count; i++) {
        const struct holder_period *period = &holder->history.items[i];
        if (period->progress >= from && period->progress <= to) {
            first = first ? first : period;
            last = period;
        }
    }
    return first ? less(last->floor.blocks, first->floor.blocks) : 0;
}

/* The weights of a layer come from several stacks in turn, and the launches fill them all. */
static bool is_beside_more_than_filling(struct stretch stretch) {
    uint64_t from = stretch.first->progress, to = stretch.holder->last_progress, blocks = 0;
    FOR_EACH (holder, stretch.holder->space->holders)
        blocks += blocks_gained(holder, from, to);
    return is_beside_work(stretch) && launches_in(stretch) >= 4 * blocks;
}

/* For a pile that has stopped before the end. Another thread may only have outlasted its own. */
static enum trend_kind kind_of_ended(struct sequel sequel, struct stretch stretch) {
    if (sequel.goes_on || sequel.own_launches < stretch.allocations)
        return TREND_LEVEL;
    return !sequel.has_new_work                   ? TREND_PILES_UP
           : is_beside_more_than_filling(stretch) ? TREND_COLLECTED
                                                  : TREND_LEVEL;
}

/* The steps are counted where the ring has them, and otherwise judged by their usual length. A
 * buffer that is freed again leaves nothing, however it grows. */
static double bytes_of_a_step(struct stretch stretch, const struct steps *steps) {
    const struct holder_period *last = stretch.last;
    size_t end = steps_begun(steps, last->start_ns);
    for (const struct holder_period *from = settled(stretch); from < last; from++) {
        size_t begun = steps_begun(steps, from->start_ns);
        if (begun && end > begun)
            return (double)less(last->floor.bytes, from->floor.bytes) / (double)(end - begun);
    }
    const struct step *first = steps->recent.items, *latest = first + steps->recent.count - 1;
    double step_ns =
        (double)(latest->start_ns + latest->ns - first->start_ns) / (double)steps->recent.count;
    const struct holder_period *from = settled(stretch);
    return !steps_are_all_recent(steps) && last->start_ns > from->start_ns
               ? (double)less(last->floor.bytes, from->floor.bytes) * step_ns /
                     (double)(last->start_ns - from->start_ns)
               : 0;
}

struct trend trend_of(struct symbolizer *symbolizer, const struct holder *holder,
                      const struct steps *steps) {
    if (!holder->history.count || !holder->stack)
        return (struct trend){0};
    struct stretch stretch = latest_rise(holder);
    bool piles = piles_up(stretch), has_risen = piles || rises(stretch, top_bytes);
    period_value *value = piles ? floor_bytes : top_bytes;
    struct trend trend = {.has_piled_up = piles, .is_beside_work = is_beside_work(stretch)};
    if (!has_risen || is_freed_in_time(holder) || !launches_in(stretch))
        return trend;
    bool is_lasting = lasts(stretch, steps);
    trend.may_go_on = is_lasting || trend.is_beside_work;
    if (stretch.allocations < FEWEST_ALLOCATIONS || launches_in(stretch) < FEWEST_STEPS ||
        !keeps_its_pace(stretch, value))
        return trend;
    struct sequel sequel = sequel_of(symbolizer, holder, stretch.first->start_ns);
    if (sequel.is_one_pass)
        return trend;
    trend.kind = is_lasting ? (piles ? TREND_PILES_UP : TREND_SWELLS)
                 : piles    ? kind_of_ended(sequel, stretch)
                            : TREND_LEVEL;
    trend.may_go_on |= trend.kind != TREND_LEVEL;
    uint64_t kept_bytes = less(stretch.last->floor.bytes, stretch.first->floor.bytes);
    trend.bytes = piles ? less(holder->most_bytes, stretch.first->floor.bytes) : kept_bytes;
    trend.step_bytes = steps && is_lasting ? bytes_of_a_step(stretch, steps) : 0;
    trend.block_bytes =
        piles ? (double)kept_bytes /
                    fmax(1, (double)less(stretch.last->floor.blocks, stretch.first->floor.blocks))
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

/* With fixed sizes, every step reaches the most. What is only ever added to does not vary. */
bool holder_varies(const struct holder *holder, const struct steps *steps) {
    enum { NEAR_DIVISOR = 50 };
    size_t near = 0, falls = 0, chances = holder->history.count;
    FOR_EACH (period, holder->history) {
        near += period.most_bytes >= holder->most_bytes - holder->most_bytes / NEAR_DIVISOR;
        falls += period_index &&
                 period.floor.blocks <= holder->history.items[period_index - 1].floor.blocks;
    }
    chances = steps && steps->count < chances ? steps->count : chances;
    return falls && 2 * near < chances;
}
