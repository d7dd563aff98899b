#include "engine/site_stats.h"

uint64_t site_median_ns(const struct site *site) {
    return distribution_quantile(site->latencies, 0.5);
}

uint64_t site_gap_ns(const struct site *site) {
    return site->gaps.count ? distribution_quantile(site->gaps, 0.5) : UINT64_MAX;
}

static int earliest_first(const void *left, const void *right) {
    return ORDER(((const struct period *)left)->start_ns, ((const struct period *)right)->start_ns);
}

uint64_t sites_sibling_gap_ns(site_list sites) {
    enum { MIN_SIBLINGS = 16 };
    LIST(struct period) firsts = {0};
    FOR_EACH (site, sites)
        if (site->process == sites.items[0]->process && site->timeline.count)
            LIST_ADD(firsts, (struct period){site->timeline.items[0].start_ns,
                                             site->shares.items[0].first_ns, 1});
    if (firsts.count < MIN_SIBLINGS)
        return UINT64_MAX;
    LIST_SORT(firsts, earliest_first);
    distribution gaps = {0};
    for (const struct period *next = firsts.items + 1; next < firsts.items + firsts.count; next++) {
        uint64_t end_ns = next[-1].start_ns + next[-1].width_ns;
        LIST_ADD(gaps, (struct bin){next->start_ns > end_ns ? next->start_ns - end_ns : 0, 1});
    }
    distribution_settle(&gaps);
    return distribution_quantile(gaps, 0.5);
}

bool site_is_copy(const struct site *site) {
    return api_copies(site->api->class);
}

bool site_is_awaited(const struct site *site) {
    uint64_t syncs = 0;
    FOR_EACH (sync, site->follow_ups)
        syncs += sync->calls;
    return 2 * syncs > site->calls;
}

bool site_is_in_dependency(const struct analysed_run *run, const struct site *site) {
    return site_trace(run, site)->site->origin != ORIGIN_USER;
}

uint64_t site_line_hash(const struct analysed_run *run, const struct site *site) {
    return trace_line_hash(site_trace(run, site));
}

static uint64_t line_hash(const struct site *site, const void *run) {
    return site_line_hash(run, site);
}

site_groups sites_by_line(const struct analysed_run *run, site_list sites) {
    return sites_group(sites, line_hash, run);
}

uint64_t site_statement_hash(const struct analysed_run *run, const struct site *site) {
    const struct trace *trace = site_trace(run, site);
    return hash_mix(trace_place_hash(trace), trace->python ? frame_hash(trace->python) : 0);
}

uint64_t site_calls_beyond_needed(const struct site *site) {
    /* A table passes to a new thread only when its last one has ended. So many threads to a table
     * means a thread for each task, and then one call for each is a loop like any other. */
    enum { MANY_THREADS = 100, THREADS_PER_TABLE = 8 };
    bool are_short_lived =
        site->threads >= MANY_THREADS && site->threads > THREADS_PER_TABLE * site->shares.count;
    uint64_t needed = are_short_lived ? site->shares.count : site->threads;
    return site->calls > needed ? site->calls - needed : 0;
}

uint64_t site_steady_ns(const struct site *site, uint64_t typical_ns) {
    uint64_t steady_ns = site->total_ns;
    FOR_EACH (share, site->shares) {
        uint64_t excess_ns = share.first_ns > 2 * typical_ns ? share.first_ns - typical_ns : 0;
        steady_ns -= excess_ns < steady_ns ? excess_ns : steady_ns;
    }
    return steady_ns;
}
