#include "gate/lost_lines.h"

#include <math.h>

#include "base/amounts.h"

/* Where nothing speaks against it, a total that the rounds divide is taken to be even. */
bool line_is_lost(const struct nest *nest, const struct nest_line *line) {
    return nest->ring_marks < nest->rounds - nest->warm_up && !line->ring.comes_late &&
           (nest->ring_rounds || line->total % nest->rounds);
}

static double longest_pause(const struct site *site) {
    uint64_t most = 0;
    for (size_t tier = 0; site->rounds && tier < ROUND_TIERS; tier++)
        raise_to(&most, (uint64_t)site->rounds->most[tier][COUNT_LAUNCH] +
                            site->rounds->most[tier][COUNT_COPY]);
    return (double)most;
}

/* `work` is that of the nest's other lines, in one process. */
static void settle(const struct nest *nest, struct nest_line *line, double work) {
    enum { LEAST_SPAN_DIVISOR = 4 };
    double burst = 0;
    line->start = 0;
    FOR_EACH (call, line->calls) {
        FOR_EACH (site, call->sites) {
            uint64_t total = census_site_total(site, line->measure);
            double pause = longest_pause(site) / work;
            if (LEAST_SPAN_DIVISOR * pause * (double)less(site->calls, 1) < 1)
                line->start += total;
            else /* Threads that follow each other share a table, and each may have one more turn.
                  */
                burst += (double)total *
                         fmin(1, pause * (double)site->threads / (double)site->shares.count);
        }
    }
    line->burst = (uint64_t)ceil(burst);
    line->spread =
        sqrt((double)(line->total - line->start) / (double)(nest->rounds - nest->warm_up));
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
