#include "engine/idle_lines.h"

#include "base/amounts.h"
#include "costs/keys.h"
#include "engine/site_stats.h"

enum { LEAST_SHARE_DIVISOR = 10, LEAST_NS = 10 * 1000 * 1000 };

static bool explains_idle_time(const struct finding *finding) {
    /* The long pauses before a line and the short ones between its launches are two losses. */
    if (finding->rule->idle_causes >> IDLE_HOST & 1)
        return false;
    return finding->severity == SEVERITY_ERROR || finding->gain.share * LEAST_SHARE_DIVISOR >= 1 ||
           (finding->severity == SEVERITY_WARNING && finding->gain.is_replayed);
}

static void add_statements(struct index *statements, const struct analysed_run *run,
                           site_list sites, uint64_t ns) {
    FOR_EACH (site, sites) {
        raise_to(index_number(statements, site_statement_hash(run, site)), ns);
        FOR_EACH (next, site->follow_ups)
            raise_to(index_number(statements, site_statement_hash(run, next)), ns);
    }
}

/* For each statement, how much idle time its finding may stand for. */
static struct index explained_statements(const struct analysed_run *run) {
    struct index statements = {0};
    FOR_EACH (finding, run->earlier) {
        if (!explains_idle_time(finding))
            continue;
        add_statements(&statements, run, finding->sites, 2 * finding->gain.summed_ns);
        add_statements(&statements, run, finding->consequences, 2 * finding->gain.summed_ns);
    }
    return statements;
}

total_list idle_lines_of(const struct analysed_run *run, enum idle_cause cause) {
    if (run->ignores_time)
        return (total_list){0};
    struct index explained = explained_statements(run);
    charge_list charges = {0};
    uint64_t window_ns = 0;
    FOR_EACH (timeline, run->timelines->list) {
        window_ns += timeline->devices.count * timeline_window_ns(timeline);
        FOR_EACH (charge, timeline->idle.charges)
            if (charge->cause == cause &&
                charge->costs[COST_IDLE_NS] >
                    *index_number(&explained, site_statement_hash(run, charge->site)))
                LIST_ADD(charges, charge);
    }
    total_list lines = totals_of(run->symbolizer, charges, KEYS(by_line), COST_IDLE_NS),
               large = {0};
    FOR_EACH (line, lines)
        if (line->costs[COST_IDLE_NS] >= LEAST_NS &&
            line->costs[COST_IDLE_NS] >= window_ns / LEAST_SHARE_DIVISOR)
            LIST_ADD(large, line);
    return large;
}

site_list idle_line_sites(const struct total *line) {
    site_list sites = {0};
    struct index listed = {0};
    FOR_EACH (charge, line->charges)
        if (index_add(&listed, hash_mix(0, (uintptr_t)charge->site)))
            LIST_ADD(sites, charge->site);
    return sites;
}
