#include "gate/variation.h"

#include <math.h>

#include "base/amounts.h"

/* If it outlasts the warm-up, it may be a cache that fills by chance. */
static void settle_early_line(const struct nest *nest, struct nest_line *line) {
    line->spread = sqrt((double)less(line->total, line->start) / (double)nest_steady_rounds(nest));
    line->start = line->total;
}

/* A line may be more frequent at first, or begin only later. */
static double drift_of(const struct nest *nest, const struct nest_line *line, double rate) {
    double rounds = (double)nest->late_rounds, surplus = line->ring.late_sum - rate * rounds;
    double by_chance = 1.5 * (double)line->burst + line->spread * sqrt(rounds);
    return rounds && by_chance && fabs(surplus) > by_chance ? surplus / rounds : 0;
}

static void settle_by_ring(const struct nest *nest, struct nest_line *line) {
    uint64_t rounds = nest_steady_rounds(nest);
    double count = (double)nest->ring_rounds, mean = count ? line->ring.sum / count : 0;
    double variance = count ? line->ring.squares / count - mean * mean : 0;
    bool is_even = variance < 1e-6 * mean * mean || nest->has_several_threads;
    if (is_even && line->total % nest->rounds == 0)
        line->start = line->total / nest->rounds * nest->warm_up;
    else if (nest->ring_rounds && !line->ring.comes_late)
        settle_early_line(nest, line);
    uint64_t steady = less(line->total, line->start);
    double rate = (double)steady / (double)rounds;
    if (steady && !is_even && !line->ring.schedule.is_irregular)
        line->burst = line->ring.schedule.burst;
    else if (steady && (!is_even || steady % rounds))
        line->spread = sqrt(variance > 0 ? variance : rate < 1 ? rate : 1);
    line->drift = drift_of(nest, line, rate);
    if (measure_is_work(line->measure) && !line->is_inner && !line->spread && !line->burst &&
        steady && line->most_of_one_stack % rounds == 0)
        line->unit = line->most_of_one_stack;
}

/* Whether the rings of a long run show it too seldom, or not at all. Where they have no round at
 * all, a total that the rounds divide is taken to be even. */
static bool line_is_lost(const struct nest *nest, const struct nest_line *line) {
    enum { TURNS_OF_A_SCHEDULE = 3 };
    bool is_seldom = line->ring.rounds_hit < TURNS_OF_A_SCHEDULE * nest->processes &&
                     2 * line->ring.rounds_hit < nest->ring_rounds;
    return nest->ring_marks < nest_steady_rounds(nest) &&
           (nest->ring_rounds ? is_seldom || !line->ring.comes_late
                              : line->total % nest->rounds != 0);
}

static double pause_in(const struct site *site, size_t tier) {
    const uint32_t *most = site->rounds ? site->rounds->most[tier] : NULL;
    return most ? (double)most[COUNT_LAUNCH] + most[COUNT_COPY] : 0;
}

/* In launches and copies, with the number of tiers that have about as long a one. */
struct pause {
    double work;
    size_t tiers;
};

static struct pause longest_pause(const struct site *site) {
    struct pause longest = {0};
    for (size_t tier = 0; tier < ROUND_TIERS; tier++)
        longest.work = fmax(longest.work, pause_in(site, tier));
    for (size_t tier = 0; tier < ROUND_TIERS; tier++)
        longest.tiers += pause_in(site, tier) > 0.95 * longest.work;
    return longest;
}

/* A site counts the most work that came between two of its calls. That tells a line that recurs
 * from one of the warm-up, and a schedule from chance. `work` is that of the nest's other lines, in
 * one process. */
static void settle_by_pauses(const struct nest *nest, struct nest_line *line, double work) {
    enum { LEAST_SPAN_DIVISOR = 4, MANY_TURNS = 8 };
    double burst = 0, single = 0;
    bool has_equal_pauses = true;
    line->start = 0;
    FOR_EACH (call, line->calls) {
        FOR_EACH (site, call->sites) {
            uint64_t total = census_site_total(site, line->measure);
            struct pause pause = longest_pause(site);
            if (LEAST_SPAN_DIVISOR * pause.work * (double)less(site->calls, 1) < work) {
                line->start += total;
                continue;
            }
            /* Threads that follow each other share a table, and each may have one more turn. */
            double turns = work / pause.work * (double)site->shares.count / (double)site->threads;
            burst += (double)total / fmax(1, turns);
            single += (double)total / (double)site->calls;
            has_equal_pauses &= pause.tiers > 1 || turns >= MANY_TURNS;
        }
    }
    /* By chance, the longest pause would be far longer than the mean one. */
    double seen = nest_line_per_visit(line);
    bool has_schedule =
        burst && has_equal_pauses && burst <= 1.3 * fmax(single, seen * (double)nest->processes);
    line->burst = (uint64_t)ceil(burst);
    line->spread =
        has_schedule ? 0
                     : sqrt(fmax(1, seen) * (double)line->total / (double)nest_steady_rounds(nest));
}

void variation_settle(struct nest *nest) {
    uint64_t work = 0;
    FOR_EACH (line, nest->lines)
        work += measure_is_work(line->measure) && !line_is_lost(nest, line) ? line->total : 0;
    raise_to(&work, nest->rounds);
    FOR_EACH (line, nest->lines)
        if (line_is_lost(nest, line))
            settle_by_pauses(nest, line, (double)work / (double)nest->processes);
        else
            settle_by_ring(nest, line);
}
