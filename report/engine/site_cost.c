#include "engine/site_cost.h"

#include "engine/site_stats.h"

enum {
    IDLE_WAIT_NS = 30 * 1000, /* A sync takes less than this when the GPU has nothing to do. */
};

uint64_t site_query_hash(const struct site *site) {
    return hash_mix((uintptr_t)site->api + (uintptr_t)site->kernel,
                    (uint64_t)site->attribute << 32 | (uint32_t)site->device);
}

uint64_t sites_median_ns(site_list sites) {
    if (sites.count == 1)
        return site_median_ns(sites.items[0]);
    distribution all = {0};
    FOR_EACH (site, sites)
        distribution_add(&all, site->latencies);
    distribution_settle(&all);
    return distribution_quantile(all, 0.5);
}

/* Threads run side by side, so a fix gains what it takes off the one that suffers most. */
static double add_to_threads(struct index *threads, const struct site *site, uint64_t cost_ns) {
    double busiest_ns = 0;
    FOR_EACH (share, site->shares) {
        uint64_t key = hash_mix(0, share.table);
        double *thread_ns = index_get(threads, key);
        thread_ns = thread_ns ? thread_ns : index_put(threads, key, NEW(double));
        *thread_ns +=
            site->total_ns ? (double)cost_ns * (double)share.total_ns / (double)site->total_ns : 0;
        busiest_ns = *thread_ns > busiest_ns ? *thread_ns : busiest_ns;
    }
    return busiest_ns;
}

struct group_cost group_cost_of(const struct site_rule *how, site_list sites) {
    enum { CALLS_FOR_OWN_MEDIAN = 3 };
    struct group_cost group = {0};
    struct index queries = {0}, threads = {0};
    uint64_t common_median_ns = sites_median_ns(sites), cost_ns = 0, behind_work = 0;
    double busiest_ns = 0;
    FOR_EACH (site, sites) {
        group.calls += site->calls;
        group.repeats += how->repeats ? how->repeats(site) : site_calls_beyond_needed(site);
        bool is_new_query = index_add(&queries, site_query_hash(site));
        group.distinct_queries += is_new_query;
        group.repeats +=
            how->repeats_across_stacks && !is_new_query && site->api->class != CLASS_CREATE;
        behind_work += site->behind_work;

        bool has_own_median = site->calls >= CALLS_FOR_OWN_MEDIAN * site->shares.count;
        uint64_t typical_ns = has_own_median ? site_median_ns(site) : common_median_ns;
        uint64_t steady_ns = site_steady_ns(site, typical_ns);
        struct cost cost = how->cost ? how->cost(site, typical_ns) : (struct cost){.ns = steady_ns};
        cost_ns += cost.ns;
        group.around_ns += cost.around_ns / site->shares.count;
        group.start_up_ns += site->total_ns - steady_ns;
        group.hides_waiting |= cost.hides_waiting;
        double thread_ns = add_to_threads(&threads, site, cost.ns);
        busiest_ns = thread_ns > busiest_ns ? thread_ns : busiest_ns;
    }
    double avoidable =
        group.repeats < group.calls ? (double)group.repeats / (double)group.calls : 1;
    group.avoidable_ns = (uint64_t)((double)cost_ns * avoidable);
    group.wall_ns = (uint64_t)(busiest_ns * avoidable);
    if (sites.count && group.wall_ns > sites.items[0]->process->wall_ns)
        group.wall_ns = sites.items[0]->process->wall_ns;
    group.overlaps_gpu = 4 * behind_work > group.calls;
    return group;
}

struct cost cost_is_elsewhere(const struct site *site, uint64_t typical_ns) {
    (void)site, (void)typical_ns;
    return (struct cost){0};
}

bool group_is_noticeable(struct group_cost group, const struct process *process) {
    return group.avoidable_ns >= NOTICEABLE_COST_NS && group.avoidable_ns >= process->wall_ns / 100;
}

uint64_t process_waiting_ns(const struct process *process) {
    uint64_t waiting_ns = 0;
    FOR_EACH (site, process->sites)
        if (site->behind_work && (site->api->class == CLASS_SYNC || site->api->class == CLASS_COPY))
            waiting_ns += distribution_excess_ns(site->latencies, IDLE_WAIT_NS);
    return waiting_ns;
}
