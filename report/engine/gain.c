#include "engine/gain.h"

#include "engine/site_cost.h"
#include "profile/site_groups.h"

/* How many such windows the whole run holds, as far as these sites go; 0 if that is unknown. */
static double windows_in_run(const struct timeline *timeline, site_list sites) {
    static const double MOST_OF_RUN = 1.25;
    uint64_t calls = 0, in_window = 0, off_feeders = 0;
    FOR_EACH (site, sites) {
        struct site_use use = timeline_site_use(timeline, site);
        calls += site->calls;
        in_window += use.calls_in_window;
        off_feeders += use.calls_off_feeders;
    }
    if (!in_window || 2 * off_feeders > in_window)
        return 0;
    double windows = (double)calls / (double)in_window;
    double run_ns = (double)timeline->schedule.process->wall_ns;
    return windows * (double)timeline_window_ns(timeline) <= MOST_OF_RUN * run_ns ? windows : 0;
}

static void add_graph_launches(struct edits *edits, const struct process *process) {
    FOR_EACH (site, process->sites)
        if (site->api->class == CLASS_GRAPH_LAUNCH)
            edits_add(edits, site, EDIT_UPLOADED);
}

static void add_fix(struct edits *edits, struct fix fix) {
    FOR_EACH (site, fix.sites) {
        edits_add(edits, site, fix.edit);
        FOR_EACH (next, site->follow_ups)
            edits_add(edits, next, fix.edit);
    }
    FOR_EACH (site, fix.sites) /* The first launch of a new graph uploads it. */
        if (site->api->class == CLASS_CREATE && site->api->object == GRAPH &&
            fix.edit == EDIT_REMOVED)
            add_graph_launches(edits, site->process);
    FOR_EACH (site, fix.consequences)
        edits_add(edits, site, fix.edit);
}

static struct edits edits_before(const struct analysed_run *run, struct fix fix) {
    struct edits edits = {.removes_shim = true};
    FOR_EACH (finding, run->earlier)
        if (fix.follows_errors && finding->severity == SEVERITY_ERROR)
            add_fix(&edits, (struct fix){finding->sites, finding->consequences,
                                         .edit = EDIT_NO_HOST_TIME | EDIT_NO_LONG_GAP});
    return edits;
}

struct gain gain_of(const struct analysed_run *run, struct fix fix) {
    struct gain gain = {.is_known = true, .is_trusted = true};
    struct edits before = edits_before(run, fix), edits = edits_before(run, fix);
    add_fix(&edits, fix);
    site_groups by_process = sites_by_process(fix.sites);
    FOR_EACH (sites, by_process) {
        const struct timeline *timeline = timelines_get(run->timelines, sites->items[0]->process);
        if (!timeline || !timeline->bare_ns)
            return (struct gain){0};
        double windows = windows_in_run(timeline, *sites);
        if (!windows)
            return (struct gain){0};
        /* A step still gives the GPU something to do. */
        size_t steps = steps_in_window(&timeline->steps);
        uint64_t fixed_ns = replay_window_ns(timeline, &edits), least_ns = steps * EMPTY_KERNEL_NS;
        fixed_ns = fixed_ns > least_ns ? fixed_ns : least_ns;
        uint64_t before_ns = before.any ? replay_window_ns(timeline, &before) : timeline->bare_ns;
        uint64_t saved_ns = fixed_ns < before_ns ? before_ns - fixed_ns : 0;
        double share = (double)saved_ns / (double)timeline->bare_ns;
        gain.is_trusted &= timeline_is_trusted(timeline);
        gain.is_gpu_shared |= timeline->schedule.seems_shared;
        /* A replay that is slower than the run must not save time that was never spent. */
        double fit = (double)timeline_window_ns(timeline) / (double)timeline->replayed_ns;
        gain.summed_ns += (uint64_t)(windows * (double)saved_ns * (fit < 1 ? fit : 1));
        if (share < gain.share)
            continue;
        gain.share = share;
        gain.step_ns = steps ? timeline_window_ns(timeline) / steps : 0;
        gain.fixed_step_ns = (uint64_t)((double)gain.step_ns * (1 - share));
    }
    return gain;
}

struct gain gain_part(struct gain whole, double part) {
    if (part < 1) {
        whole.summed_ns = (uint64_t)(part * (double)whole.summed_ns);
        whole.share *= part;
        whole.step_ns = whole.fixed_step_ns = 0;
    }
    return whole;
}

bool gain_is_costly(struct gain gain, double least_share) {
    return gain.summed_ns >= COSTLY_NS && gain.share >= least_share;
}

uint64_t finding_wall_saving_ns(const struct finding *finding, uint64_t summed_ns) {
    uint64_t walls_ns = 0;
    FOR_EACH (process, finding->processes)
        walls_ns += process->wall_ns;
    uint64_t span_ns = processes_span_ns(finding->processes);
    return span_ns < walls_ns ? (uint64_t)((double)summed_ns * (double)span_ns / (double)walls_ns)
                              : summed_ns;
}

void finding_take_gain(struct finding *finding, struct gain gain, bool is_a_limit) {
    finding->is_replayed = true;
    finding->avoidable_ns = gain.summed_ns;
    finding->share = gain.share;
    finding->saving_ns = finding_wall_saving_ns(finding, gain.summed_ns);
    finding->has_saving = finding->saving_ns >= MEASURABLE_NS && !gain.is_gpu_shared;
    finding->is_saving_a_limit = is_a_limit || !gain.is_trusted;
    finding->step_ns = gain.step_ns;
    finding->fixed_step_ns = gain.fixed_step_ns;
}

double sites_calls_per_step(const struct analysed_run *run, site_list sites) {
    const struct timeline *timeline = timelines_get(run->timelines, sites.items[0]->process);
    if (!timeline || !timeline->steps.starts.count)
        return 0;
    uint64_t calls = 0;
    FOR_EACH (site, sites)
        calls += timeline_site_use(timeline, site).calls_in_window;
    return (double)calls / (double)steps_in_window(&timeline->steps);
}
