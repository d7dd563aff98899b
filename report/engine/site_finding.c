#include "engine/site_finding.h"

#include "engine/blame.h"
#include "engine/site_cost.h"
#include "engine/site_stats.h"
#include "profile/site_groups.h"

static int costliest_site_first(const void *left, const void *right) {
    const struct site *a = *(const struct site *const *)left,
                      *b = *(const struct site *const *)right;
    /* One first call that paid for initialisation must not decide which stack is shown. */
    uint64_t a_ns = a->calls * site_median_ns(a);
    uint64_t b_ns = b->calls * site_median_ns(b);
    if ((a->calls > 1) != (b->calls > 1))
        return ORDER(b->calls, a->calls);
    return ORDER(b_ns, a_ns);
}

static int costliest_caller_first(const void *left, const void *right) {
    return ORDER(((const struct caller *)right)->total_ns, ((const struct caller *)left)->total_ns);
}

/* The number of frames, from the site outwards, that all stacks have in common. */
static size_t common_depth(const struct analysed_run *run, site_list sites) {
    const struct trace *first = site_trace(run, sites.items[0]);
    size_t depth = (size_t)(first->frames.items + first->frames.count - first->site);
    FOR_EACH (site, sites) {
        const struct trace *trace = site_trace(run, site);
        size_t same = 0;
        while (same < depth && trace->site + same < trace->frames.items + trace->frames.count &&
               frame_hash(trace->site + same) == frame_hash(first->site + same))
            same++;
        depth = same;
    }
    return depth;
}

/* Where the stacks of a finding part, as a number of frames from their sites. */
struct parting {
    const struct analysed_run *run;
    size_t depth;
};

/* A caller is the first line of the user's at or beyond that point. */
static const struct frame *caller_of(const struct parting *parting, const struct site *site) {
    const struct trace *trace = site_trace(parting->run, site);
    const struct frame *end = trace->frames.items + trace->frames.count;
    const struct frame *first =
        trace->site + parting->depth < end ? trace->site + parting->depth : end - 1;
    for (const struct frame *frame = first; frame < end; frame++)
        if (frame->origin == ORIGIN_USER)
            return frame;
    return first;
}

static uint64_t caller_hash(const struct site *site, const void *parting) {
    const struct frame *caller = caller_of(parting, site);
    return hash_text(frame_hash(caller), caller->backward_node ? caller->backward_node : "");
}

static void list_callers(const struct analysed_run *run, struct finding *finding) {
    struct parting parting = {run, common_depth(run, finding->sites)};
    site_groups by_caller = sites_group(finding->sites, caller_hash, &parting);
    if (by_caller.count == 1)
        return;
    FOR_EACH (sites, by_caller) {
        struct caller caller = {.frame = caller_of(&parting, sites->items[0])};
        FOR_EACH (site, *sites) {
            caller.calls += site->calls;
            caller.total_ns += site->total_ns;
        }
        LIST_ADD(finding->callers, caller);
    }
    LIST_SORT(finding->callers, costliest_caller_first);
}

static size_t count_lines(const struct analysed_run *run, site_list sites) {
    struct index lines = {0};
    FOR_EACH (site, sites)
        index_add(&lines, frame_hash(site_trace(run, site)->site));
    return lines.map.count;
}

/* The time of the process's steps, if the sites are called in the later half of those; or else 0.
 */
static uint64_t steps_ns(const struct analysed_run *run, site_list sites) {
    const struct steps *steps = run_steps_get(run->steps, sites.items[0]->process);
    if (!steps)
        return 0;
    const struct step *recent = steps->recent.items, *last = &recent[steps->recent.count - 1];
    struct span late = {recent[steps->recent.count / 2].start_ns, last->start_ns + last->ns};
    uint64_t ns =
        steps->count * (last->start_ns + last->ns - recent->start_ns) / steps->recent.count;
    FOR_EACH (site, sites)
        FOR_EACH (period, site->timeline)
            if (period.start_ns <= late.end_ns &&
                period.start_ns + period.width_ns >= late.start_ns)
                return ns;
    return 0;
}

/* By the time in the calls alone. */
static struct gain gain_on_host(const struct site_rule *how, const struct analysed_run *run,
                                struct finding *finding) {
    struct gain gain = {.fix = finding_fix(finding, EDIT_NO_HOST_TIME, false)};
    bool has_saving = how->has_saving;
    uint64_t wall_ns = 0, around_ns = 0;
    site_groups by_process = sites_by_process(finding->sites);
    FOR_EACH (sites, by_process) {
        const struct process *process = sites->items[0]->process;
        struct group_cost group = group_cost_of(how, *sites);
        LIST_ADD(finding->processes, process);
        finding->start_up_ns += group.start_up_ns;
        gain.summed_ns += group.avoidable_ns;
        wall_ns += group.wall_ns;
        around_ns += group.around_ns;
        uint64_t whole_ns = steps_ns(run, *sites);
        bool is_of_steps = whole_ns >= group.wall_ns && whole_ns && whole_ns < process->wall_ns;
        double share = (double)group.wall_ns / (double)(is_of_steps ? whole_ns : process->wall_ns);
        if (share > gain.share)
            gain.share = share, gain.is_of_steps = is_of_steps;
        /* Time on the host is no loss while the GPU is busy and the program waits for it anyway. */
        gain.is_a_limit |= group.overlaps_gpu;
        if (group.hides_waiting ||
            (group.overlaps_gpu && 4 * process_waiting_ns(process) > group.wall_ns))
            has_saving = false;
    }
    gain.saving_ns = has_saving ? wall_ns + (gain.is_a_limit ? around_ns : 0) : 0;
    return gain;
}

/* A replay that does not fit the run counts only where the time in the calls misses a large loss.
 */
static void assess(const struct site_rule *how, const struct analysed_run *run,
                   struct finding *finding) {
    struct gain gain = gain_on_host(how, run, finding);
    struct gain replayed = how->edit
                               ? gain_of(run, finding_fix(finding, how->edit, how->is_gain_a_limit))
                               : (struct gain){0};
    gain.is_a_limit |= replayed.is_replayed;
    if (replayed.is_trusted ||
        (gain_is_costly(NATURE_ORDINARY, replayed) && !gain_is_costly(NATURE_ORDINARY, gain)))
        gain = replayed;
    finding_price(finding,
                  finding->rule->is_note_when_cheap             ? NATURE_AVOIDABLE
                  : finding->trace->site->origin != ORIGIN_USER ? NATURE_FOREIGN_WASTE
                                                                : NATURE_WASTE,
                  gain);
}

enum { STACKS_TO_TRY = 16 };

/* The loop beneath the user's line that makes most of the calls. */
static const struct frame *library_loop_of(const struct analysed_run *run,
                                           const struct finding *finding) {
    struct index calls_by_loop = {0};
    const struct frame *busiest = NULL;
    uint64_t most_calls = finding->calls / 4;
    for (size_t i = 0; i < finding->sites.count && i < STACKS_TO_TRY; i++) {
        const struct site *site = finding->sites.items[i];
        const struct frame *loop =
            loops_beneath_user(blamed_trace(run->symbolizer, site), site->process);
        if (!loop)
            continue;
        uint64_t *calls = index_number(&calls_by_loop, frame_hash(loop));
        if ((*calls += site->calls) > most_calls)
            busiest = loop, most_calls = *calls;
    }
    return busiest;
}

/* The costliest stack may be the one that enters a recursion, and show nothing of it. */
static void find_repetition(const struct analysed_run *run, struct finding *finding) {
    finding->repetition = loops_find(finding->trace, finding->process);
    finding->library_loop = library_loop_of(run, finding);
    for (size_t i = 1; i < finding->sites.count && i < STACKS_TO_TRY; i++) {
        const struct site *site = blamed_site(run->symbolizer, finding->sites.items[i]);
        if (!finding->repetition.recursion)
            finding->repetition.recursion = loops_recursion(site_trace(run, site), site->process);
    }
}

struct finding *site_finding_of(const struct site_rule *how, const struct analysed_run *run,
                                site_list sites) {
    struct finding *finding = NEW(struct finding);
    LIST_SORT(sites, costliest_site_first);
    finding->rule = how->rule;
    finding->sites = sites;
    finding->api = sites.items[0]->api;
    finding->primary = blamed_site(run->symbolizer, sites.items[0]);
    finding->process = finding->primary->process;
    finding->trace = site_trace(run, finding->primary);
    FOR_EACH (site, sites) {
        finding->calls += site->calls;
        finding->total_ns += site->total_ns;
        FOR_EACH (next, site->follow_ups)
            finding->total_ns += next->total_ns;
    }
    if (run->ignores_time)
        return finding;
    for (size_t i = 1; i < sites.count && finding->trace->backward_node; i++)
        finding->trace =
            trace_standing_for(finding->trace, blamed_trace(run->symbolizer, sites.items[i]));
    finding->median_ns = sites_median_ns(sites);
    finding->line_count = count_lines(run, sites);
    assess(how, run, finding);
    find_repetition(run, finding);
    list_callers(run, finding);
    return finding;
}
