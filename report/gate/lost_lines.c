#include "gate/lost_lines.h"

#include <math.h>

#include "base/amounts.h"

/* Where the ring has no round at all, a total that the rounds divide is taken to be even. */
bool line_is_lost(const struct nest *nest, const struct nest_line *line) {
    enum { TURNS_OF_A_SCHEDULE = 3 };
    bool is_seldom = line->ring.rounds_hit < TURNS_OF_A_SCHEDULE * nest->processes &&
                     2 * line->ring.rounds_hit < nest->ring_rounds;
    return nest->ring_marks < nest->rounds - nest->warm_up &&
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

/* `work` is that of the nest's other lines, in one process. */
static void settle(const struct nest *nest, struct nest_line *line, double work) {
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
    double seen = line->ring.rounds_hit ? line->ring.sum / (double)line->ring.rounds_hit : 0;
    bool has_schedule =
        burst && has_equal_pauses && burst <= 1.3 * fmax(single, seen * (double)nest->processes);
    line->burst = (uint64_t)ceil(burst);
    line->spread =
        has_schedule
            ? 0
            : sqrt(fmax(1, seen) * (double)line->total / (double)(nest->rounds - nest->warm_up));
}

void lost_lines_settle(struct nest *nest) {
    uint64_t work = 0;
    FOR_EACH (line, nest->lines)
        work += measure_is_work(line->measure) && !line_is_lost(nest, line) ? line->total : 0;
    raise_to(&work, nest->rounds);
    FOR_EACH (line, nest->lines)
        if (line_is_lost(nest, line))
            settle(nest, line, (double)work / (double)nest->processes);
}
