#include "analysis/ranks.h"

#include "timeline/nccl.h"

/* The lags that count. Time in NCCL is the wait itself; the rest only hint at one. */
static const double LEAST_NCCL_LAG = 0.1, LEAST_OTHER_LAG = 0.2;

static uint64_t median_step_ns(const struct steps *steps) {
    distribution times = {0};
    for (size_t i = steps->first_steady; i < steps->recent.count; i++)
        LIST_ADD(times, (struct bin){steps->recent.items[i].ns, 1});
    distribution_settle(&times);
    return distribution_quantile(times, 0.5);
}

static struct rank rank_of(const struct process *process, const struct steps *steps,
                           const struct timeline *timeline) {
    process_take_turn(process);
    struct rank rank = {process, .steps = steps ? steps->count : 0,
                        .step_ns = steps ? median_step_ns(steps) : 0};
    FOR_EACH (site, process->sites)
        rank.has_nccl_in_graph |= site->captured && site_launches_nccl(site);
    if (!timeline)
        return rank;
    if (steps_in_window(&timeline->steps)) /* The host alone may run far ahead of its GPU. */
        rank.step_ns = timeline_usual_ns(timeline) / usual_steps(&timeline->steps);
    FOR_EACH (use, timeline->devices) {
        rank.window_ns += timeline_usual_ns(timeline);
        rank.busy_ns += use.usual_busy_ns;
    }
    struct nccl_time nccl = nccl_time_of(timeline);
    rank.nccl_ns = nccl.ns;
    rank.busy_ns -= nccl.alone_ns;
    return rank;
}

/* A rank's helpers, such as its data loaders, inherit its number. */
static process_list busiest_of_each_rank(const struct run *run) {
    process_list chosen = {0};
    FOR_EACH (process, run->processes) {
        const struct process **last = chosen.count ? &chosen.items[chosen.count - 1] : NULL;
        if (process->rank >= 0 && (!last || (*last)->rank != process->rank))
            LIST_ADD(chosen, process);
        else if (last && process_work_calls(process) > process_work_calls(*last))
            *last = process;
    }
    return chosen;
}

/* How far behind a rank is by one measure, as a share of its time. Only differences mean anything.
 */
typedef double lateness(const struct rank *rank, uint64_t longest_step_ns);

static double by_nccl(const struct rank *rank, uint64_t longest_step_ns) {
    (void)longest_step_ns;
    return -rank_share(rank, rank->nccl_ns);
}

static double by_step_time(const struct rank *rank, uint64_t longest_step_ns) {
    return (double)rank->step_ns / (double)longest_step_ns;
}

static double by_gpu_work(const struct rank *rank, uint64_t longest_step_ns) {
    (void)longest_step_ns;
    return rank_share(rank, rank->busy_ns);
}

/* Marks the latest rank, and any that are about as late, if at least half are well ahead. */
static bool mark_latest(struct ranks *ranks, lateness *measure, double least_lag) {
    uint64_t longest_step_ns = 0;
    FOR_EACH (rank, ranks->list)
        longest_step_ns = rank.step_ns > longest_step_ns ? rank.step_ns : longest_step_ns;
    LIST(double) values = {0};
    FOR_EACH (rank, ranks->list)
        LIST_ADD(values, measure(&rank, longest_step_ns));
    LIST_SORT(values, doubles_ascending);
    double latest = values.items[values.count - 1];
    double lag = latest - values.items[(values.count - 1) / 2];
    if (lag < least_lag)
        return false;
    ranks->lag = lag;
    FOR_EACH (rank, ranks->list)
        ranks->list.items[rank_index].is_waited_for =
            latest - measure(&rank, longest_step_ns) <= lag / 4;
    return true;
}

static enum rank_evidence compare(struct ranks *ranks, const struct run_steps *steps) {
    struct index in_loop = {0};
    FOR_EACH (own, steps->of_loop)
        index_add(&in_loop, hash_mix(0, (uintptr_t)own->process));
    bool all_time_nccl = true, all_share_loop = true, all_time_own_work = true;
    FOR_EACH (rank, ranks->list) {
        all_time_nccl &= rank.nccl_ns && !rank.has_nccl_in_graph;
        all_share_loop &= rank.step_ns && index_get(&in_loop, hash_mix(0, (uintptr_t)rank.process));
        all_time_own_work &= rank.window_ns && !rank.has_nccl_in_graph;
    }
    if (all_time_nccl && mark_latest(ranks, by_nccl, LEAST_NCCL_LAG))
        return RANKS_BY_NCCL;
    if (all_share_loop && mark_latest(ranks, by_step_time, LEAST_OTHER_LAG))
        return RANKS_BY_STEP_TIME;
    if (all_time_nccl)
        return RANKS_BALANCED;
    if (!all_share_loop || !all_time_own_work)
        return RANKS_NOT_COMPARABLE;
    return mark_latest(ranks, by_gpu_work, LEAST_OTHER_LAG) ? RANKS_BY_GPU_WORK : RANKS_BALANCED;
}

struct ranks ranks_of(const struct run *run, const struct run_steps *steps,
                      const struct timelines *timelines) {
    struct ranks ranks = {0};
    process_list processes = busiest_of_each_rank(run);
    if (processes.count < 2)
        return ranks;
    FOR_EACH (process, processes)
        LIST_ADD(ranks.list, rank_of(process, run_steps_get(steps, process),
                                     timelines_get(timelines, process)));
    ranks.evidence = compare(&ranks, steps);
    return ranks;
}
