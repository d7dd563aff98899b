#include "rules/summarise.h"

#include "base/text.h"
#include "profile/site_groups.h"
#include "rules/facts.h"
#include "rules/weigh.h"

enum { MEASURABLE_NS = 1000 * 1000 }; /* A smaller saving would be lost in a run's noise. */

const char *const severity_names[3] = {"note", "warning", "error"};

static bool empties_a_cache(const struct site *site) {
    static const char *const names[] = {"empty_cache", "emptyCache", "free_all_blocks",
                                        "release_cached_blocks", NULL};
    FOR_EACH (frame, trace_of(site->stack)->frames) {
        if (frame.function && contains_any(frame.function, names))
            return true;
        if (frame.origin == ORIGIN_USER)
            break;
    }
    return false;
}

struct site *blamed_site(const struct site *site) {
    FOR_EACH (next, site->follow_ups)
        if (next->api->class == CLASS_DESTROY && 4 * next->calls > site->calls &&
            empties_a_cache(next))
            return next;
    return (struct site *)site;
}

static int costliest_site_first(const void *left, const void *right) {
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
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
static size_t common_depth(site_list sites) {
    const struct trace *first = trace_of(sites.items[0]->stack);
    size_t depth = (size_t)(first->frames.items + first->frames.count - first->site);
    FOR_EACH (site, sites) {
        const struct trace *trace = trace_of(site->stack);
        size_t same = 0;
        while (same < depth && trace->site + same < trace->frames.items + trace->frames.count &&
               frame_hash(trace->site + same) == frame_hash(first->site + same))
            same++;
        depth = same;
    }
    return depth;
}

/* A caller is the first line of the user's at or beyond the point where the stacks part. */
static const struct frame *caller_of(const struct trace *trace, size_t depth) {
    const struct frame *end = trace->frames.items + trace->frames.count;
    const struct frame *parting = trace->site + depth < end ? trace->site + depth : end - 1;
    for (const struct frame *frame = parting; frame < end; frame++)
        if (frame->origin == ORIGIN_USER)
            return frame;
    return parting;
}

static uint64_t caller_hash(const struct site *site, const void *depth) {
    return frame_hash(caller_of(trace_of(site->stack), *(const size_t *)depth));
}

static void list_callers(struct finding *finding) {
    size_t depth = common_depth(finding->sites);
    site_groups by_caller = sites_group(finding->sites, caller_hash, &depth);
    if (by_caller.count == 1)
        return;
    FOR_EACH (sites, by_caller) {
        struct caller caller = {.frame = caller_of(trace_of(sites->items[0]->stack), depth)};
        FOR_EACH (site, *sites) {
            caller.calls += site->calls;
            caller.total_ns += site->total_ns;
        }
        LIST_ADD(finding->callers, caller);
    }
    LIST_SORT(finding->callers, costliest_caller_first);
}

static size_t count_places(site_list sites) {
    struct index places = {0};
    FOR_EACH (site, sites)
        index_add(&places, frame_hash(trace_of(site->stack)->site));
    return places.map.count;
}

/* Processes that ran side by side each gain their part at the same time. */
static uint64_t saving_across_processes(const struct finding *finding, uint64_t summed_ns) {
    uint64_t walls_ns = 0;
    FOR_EACH (process, finding->processes)
        walls_ns += process->wall_ns;
    uint64_t span_ns = processes_span_ns(finding->processes.items, finding->processes.count);
    return span_ns < walls_ns ? (uint64_t)((double)summed_ns * (double)span_ns / (double)walls_ns)
                              : summed_ns;
}

static void assess(struct finding *finding) {
    const struct rule *rule = finding->rule;
    bool is_costly = false;
    uint64_t wall_ns = 0;
    finding->has_saving = rule->has_saving;
    site_groups by_process = sites_by_process(finding->sites);
    FOR_EACH (sites, by_process) {
        struct process *process = sites->items[0]->process;
        struct weight weight = weigh(rule, *sites);
        LIST_ADD(finding->processes, process);
        finding->avoidable_ns += weight.avoidable_ns;
        finding->start_up_ns += weight.start_up_ns;
        wall_ns += weight.wall_ns;
        double share = (double)weight.wall_ns / (double)process->wall_ns;
        finding->share = share > finding->share ? share : finding->share;
        is_costly |= weight_is_costly(weight, process);
        /* Time on the host is no loss while the GPU is busy and the program waits for it anyway. */
        finding->is_saving_a_limit |= weight.overlaps_gpu;
        if (weight.hides_waiting ||
            (weight.overlaps_gpu && 4 * process_waiting_ns(process) > weight.wall_ns))
            finding->has_saving = false;
    }
    finding->saving_ns = saving_across_processes(finding, wall_ns);
    finding->has_saving &= finding->saving_ns >= MEASURABLE_NS;

    bool is_negligible_elsewhere =
        finding->trace->site->origin != ORIGIN_USER && finding->share < 0.001;
    finding->severity = is_costly                                             ? SEVERITY_ERROR
                        : rule->is_note_when_cheap || is_negligible_elsewhere ? SEVERITY_NOTE
                                                                              : SEVERITY_WARNING;
}

/* The costliest stack may be the one that enters a recursion, and show nothing of it. */
static void find_repetition(struct finding *finding) {
    enum { STACKS_TO_TRY = 16 };
    finding->repetition = loops_find(finding->trace, finding->lead->process);
    for (size_t i = 1; i < finding->sites.count && i < STACKS_TO_TRY; i++) {
        const struct site *site = blamed_site(finding->sites.items[i]);
        if (!finding->repetition.recursion)
            finding->repetition.recursion = loops_recursion(trace_of(site->stack), site->process);
    }
}

struct finding *outline(const struct rule *rule, site_list sites) {
    struct finding *finding = NEW(struct finding);
    LIST_SORT(sites, costliest_site_first);
    finding->rule = rule;
    finding->sites = sites;
    finding->api = sites.items[0]->api;
    finding->lead = blamed_site(sites.items[0]);
    finding->trace = trace_of(finding->lead->stack);
    FOR_EACH (site, sites) {
        finding->calls += site->calls;
        finding->total_ns += site->total_ns;
        FOR_EACH (next, site->follow_ups)
            finding->total_ns += next->total_ns;
    }
    return finding;
}

struct finding *summarise(const struct rule *rule, site_list sites) {
    struct finding *finding = outline(rule, sites);
    finding->median_ns = sites_median_ns(sites);
    finding->place_count = count_places(sites);
    assess(finding);
    find_repetition(finding);
    list_callers(finding);
    rule->describe(finding);
    return finding;
}
