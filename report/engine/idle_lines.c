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
    FOR_EACH (timeline, run->timelines->list) {
        FOR_EACH (charge, timeline->idle.charges)
            if (charge->cause == cause && !charge->site->host &&
                charge->costs[COST_IDLE_NS] >
                    *index_number(&explained, site_statement_hash(run, charge->site)))
                LIST_ADD(charges, charge);
    }
    total_list lines = totals_of(run->symbolizer, charges, KEYS(by_line), COST_IDLE_NS),
               large = {0};
    FOR_EACH (line, lines)
        if (LEAST_SHARE_DIVISOR * idle_share(run, line) >= 1)
            LIST_ADD(large, line);
    return large;
}

charge_list host_charges_of(const struct analysed_run *run, host_selector *selects) {
    struct index claimed = {0};
    FOR_EACH (finding, run->earlier) {
        FOR_EACH (site, finding->sites)
            index_add(&claimed, hash_mix(0, (uintptr_t)site));
        FOR_EACH (site, finding->consequences)
            index_add(&claimed, hash_mix(0, (uintptr_t)site));
    }
    charge_list charges = {0}, kept = {0};
    FOR_EACH (timeline, run->timelines->list)
        FOR_EACH (charge, timeline->idle.charges)
            if (!run->ignores_time && charge->cause == IDLE_HOST && charge->site->host &&
                !index_get(&claimed, hash_mix(0, (uintptr_t)charge->site)) &&
                selects(run, charge->site))
                LIST_ADD(charges, charge);
    struct index explained = charges.count ? explained_statements(run) : (struct index){0};
    total_list lines = totals_of(run->symbolizer, charges, KEYS(by_line), COST_IDLE_NS);
    FOR_EACH (line, lines)
        if (line->costs[COST_IDLE_NS] >
            *index_number(&explained, site_statement_hash(run, line->lead->site)))
            FOR_EACH (charge, line->charges)
                LIST_ADD(kept, charge);
    return kept;
}

double idle_share(const struct analysed_run *run, const struct total *total) {
    uint64_t window_ns = 0;
    FOR_EACH (timeline, run->timelines->list)
        window_ns += timeline->devices.count * timeline_window_ns(timeline);
    uint64_t ns = total->costs[COST_IDLE_NS];
    return ns >= LEAST_NS ? (double)ns / (double)window_ns : 0;
}

site_list idle_line_sites(const struct total *line) {
    site_list sites = {0};
    struct index listed = {0};
    FOR_EACH (charge, line->charges)
        if (index_add(&listed, hash_mix(0, (uintptr_t)charge->site)))
            LIST_ADD(sites, charge->site);
    return sites;
}
