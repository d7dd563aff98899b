#include "engine/busy_finding.h"

#include <math.h>

#include "base/text.h"
#include "costs/work.h"
#include "engine/gain.h"
#include "engine/kernel_traces.h"
#include "engine/site_cost.h"
#include "engine/suppressions.h"
#include "engine/wording.h"
#include "frames/source.h"
#include "symbols/names.h"
#include "timeline/nccl.h"

/* In an account of slow work, the usual time is what it holds, and this what a fix removes. */
enum { REMOVED_NS = COST_GPU_NS };

static const double NOTE_FROM = 0.05, WARNING_FROM = 0.1;

charge_list busy_charges_of(const struct analysed_run *run) {
    charge_list all = {0};
    for (size_t i = 0; !run->ignores_time && i < run->timelines->list.count; i++)
        FOR_EACH (charge, run->timelines->list.items[i]->busy.charges)
            if (charge->costs[COST_USUAL_NS])
                LIST_ADD(all, charge);
    return all;
}

void slow_work_add(struct account *slow, const struct charge *busy, double part, double left) {
    uint64_t *costs =
        account_charge(slow, (struct charge){busy->site, .kernel = busy->kernel})->costs;
    double ns = part * (double)busy->costs[COST_USUAL_NS];
    costs[COST_USUAL_NS] += (uint64_t)ns;
    costs[REMOVED_NS] += (uint64_t)(ns * fmax(0, 1 - left));
}

void slow_work_add_effect(struct account *slow, const struct charge *busy) {
    account_charge(slow, (struct charge){busy->site, .kernel = busy->kernel})->costs[REMOVED_NS] +=
        busy->costs[COST_USUAL_NS];
}

static uint64_t by_process(struct symbolizer *symbolizer, const struct charge *charge) {
    (void)symbolizer;
    return (uintptr_t)charge->site->process;
}

static double share_of(const struct analysed_run *run, charge_list slow, unsigned cost) {
    total_list processes = totals_of(NULL, slow, KEYS(by_process), COST_USUAL_NS);
    double share = 0;
    FOR_EACH (total, processes) {
        const struct timeline *timeline = timelines_get(run->timelines, total->lead->site->process);
        share = fmax(share, (double)total->costs[cost] /
                                (double)(timeline_usual_ns(timeline) * timeline->devices.count));
    }
    return share;
}

double slow_work_share(const struct analysed_run *run, charge_list slow) {
    return share_of(run, slow, COST_USUAL_NS);
}

static uint64_t *at_site(struct index *index, const struct site *site) {
    return index_number(index, hash_mix(0, (uintptr_t)site));
}

/* The replay knows a graph only as a whole, so what its nodes gain goes to all graphs alike. */
static void add_to_fix(struct fix *fix, struct index *left, const struct total *process,
                       const struct timeline *timeline) {
    struct index busy = {0};
    double graphs_ns = 0, removed_in_graphs_ns = 0;
    FOR_EACH (charge, timeline->busy.charges) {
        *at_site(&busy, charge->site) += charge->costs[COST_USUAL_NS];
        if (!timeline_site_use(timeline, charge->site).calls_in_window || charge->site->graph)
            graphs_ns += (double)charge->costs[COST_USUAL_NS];
    }
    FOR_EACH (charge, process->charges) {
        double removed_ns = (double)charge->costs[REMOVED_NS];
        if (!timeline_site_use(timeline, charge->site).calls_in_window) {
            removed_in_graphs_ns += removed_ns;
            continue;
        }
        LIST_ADD(fix->sites, charge->site);
        *(double *)index_put(left, hash_mix(0, (uintptr_t)charge->site), NEW(double)) =
            fmax(0, 1 - removed_ns / (double)*at_site(&busy, charge->site));
    }
    FOR_EACH (site, timeline->schedule.process->sites) {
        if (!removed_in_graphs_ns || site->api->class != CLASS_GRAPH_LAUNCH ||
            !timeline_site_use(timeline, site).calls_in_window)
            continue;
        LIST_ADD(fix->sites, site);
        *(double *)index_put(left, hash_mix(0, (uintptr_t)site), NEW(double)) =
            fmax(0, 1 - removed_in_graphs_ns / graphs_ns);
    }
}

static struct gain gain_of_work(const struct rule *rule, const struct analysed_run *run,
                                charge_list slow) {
    struct fix fix = {.edit = EDIT_SHORTER | rule->spared_on_host, .is_ideal = true};
    struct index left = {0};
    total_list processes = totals_of(NULL, slow, KEYS(by_process), COST_USUAL_NS);
    FOR_EACH (process, processes)
        add_to_fix(&fix, &left, process,
                   timelines_get(run->timelines, process->lead->site->process));
    double *work_left = NEW_ARRAY(double, fix.sites.count);
    FOR_EACH (site, fix.sites)
        work_left[site_index] = *(double *)index_get(&left, hash_mix(0, (uintptr_t)site));
    fix.work_left = work_left;
    struct gain gain = gain_of(run, fix);
    return gain.is_replayed ? gain : (struct gain){.share = share_of(run, slow, REMOVED_NS)};
}

/* A backward pass does what the forward one has asked for, so the change is made there. */
static total_list lines_of(const struct analysed_run *run, charge_list slow) {
    charge_list forward = {0};
    FOR_EACH (charge, slow)
        if (!charge_trace(run->symbolizer, charge)->backward_node)
            LIST_ADD(forward, charge);
    return totals_of(run->symbolizer, forward.count ? forward : slow, KEYS(by_line), COST_USUAL_NS);
}

static const char *other_lines(const struct analysed_run *run, total_list lines) {
    enum { NAMED_LINES = 3 };
    const char *list = NULL;
    size_t named = 0;
    struct index seen = {0};
    FOR_EACH (line, lines) {
        const struct frame *frame = trace_location(total_trace(run->symbolizer, line));
        if (index_add(&seen, frame_hash(frame)) && line_index && frame->file &&
            named++ < NAMED_LINES)
            list = text_join(
                list, ", ",
                arena_format("%s:%u", text_printable(source_short_path(frame->file)), frame->line));
    }
    return !list                 ? NULL
           : named > NAMED_LINES ? arena_format("also at %s and %s", list,
                                                text_amount(named - NAMED_LINES, "more line"))
                                 : arena_format("also at %s", list);
}

/* The parts of the steady state are taken to hold for the whole run. */
static void count_work(const struct analysed_run *run, struct finding *finding, charge_list slow) {
    struct index held = {0}, busy = {0}, processes = {0};
    FOR_EACH (charge, slow) {
        if (!*at_site(&held, charge->site))
            LIST_ADD(finding->sites, charge->site);
        *at_site(&held, charge->site) += charge->costs[COST_USUAL_NS] + 1;
        if (index_add(&processes, hash_mix(0, (uintptr_t)charge->site->process)))
            LIST_ADD(finding->processes, charge->site->process);
    }
    charge_list all = busy_charges_of(run);
    FOR_EACH (charge, all)
        *at_site(&busy, charge->site) += charge->costs[COST_USUAL_NS];
    FOR_EACH (charge, run->work) {
        uint64_t held_ns = *at_site(&held, charge->site);
        double part =
            held_ns ? fmin(1, (double)held_ns / (double)*at_site(&busy, charge->site)) : 0;
        finding->calls += (uint64_t)(part * (double)charge->costs[COST_LAUNCHES] + 0.5);
        finding->total_ns += (uint64_t)(part * (double)charge->costs[COST_HOST_NS]);
        finding->work_ns += (uint64_t)(part * (double)charge->costs[COST_GPU_NS]);
    }
    finding->median_ns = sites_median_ns(finding->sites);
}

static struct finding *finding_of(const struct rule *rule, const struct analysed_run *run,
                                  charge_list slow, bool may_be_meant) {
    enum { LEAST_NS = 10 * 1000 * 1000 };
    charge_list held = {0};
    FOR_EACH (charge, slow)
        if (charge->costs[COST_USUAL_NS])
            LIST_ADD(held, charge);
    if (!held.count)
        return NULL;
    total_list lines = lines_of(run, held);
    struct finding *finding = NEW(struct finding);
    finding->rule = rule;
    finding->primary = lines.items[0]->lead->site;
    finding->process = finding->primary->process;
    finding->api = finding->primary->api;
    finding->trace = total_trace(run->symbolizer, lines.items[0]);
    finding->line_count = lines.count;
    finding->evidence = other_lines(run, lines);
    finding->work_share = slow_work_share(run, slow);
    count_work(run, finding, held);
    struct gain gain = gain_of_work(rule, run, slow);
    finding_price(finding,
                  may_be_meant || gain.share < WARNING_FROM ? NATURE_INTENDED : NATURE_FLAW, gain);
    return gain.share >= NOTE_FROM && finding->work_ns &&
                   (finding->work_ns >= LEAST_NS || gain.summed_ns >= LEAST_NS)
               ? finding
               : NULL;
}

struct finding *busy_finding_of(const struct rule *rule, const struct analysed_run *run,
                                charge_list slow, bool may_be_meant) {
    if (share_of(run, slow, REMOVED_NS) < NOTE_FROM)
        return NULL;
    charge_list open = {0}, suppressed = {0};
    FOR_EACH (charge, slow) {
        charge_list *list =
            suppressions_match_site(run, rule, charge->site, NULL) ? &suppressed : &open;
        LIST_ADD(*list, charge);
    }
    struct finding *finding = finding_of(rule, run, open, may_be_meant);
    if (!finding) /* The engine drops this one, and notes that the suppression was of use. */
        return finding_of(rule, run, suppressed, may_be_meant);
    FOR_EACH (charge, suppressed)
        LIST_ADD(finding->suppressed_sites, charge->site);
    return finding;
}

const char *busy_finding_share(const struct analysed_run *run, const struct finding *finding) {
    const struct timeline *timeline = timelines_get(run->timelines, finding->process);
    return arena_format("%s of %s", text_share(finding->work_share),
                        timeline->steps.starts.count ? "a step" : "the time");
}

void busy_finding_explain(struct finding *finding, const char *evidence) {
    finding->evidence = finding->evidence ? text_join(evidence, "; ", finding->evidence) : evidence;
}

bool matmul_is_callers_own(const struct analysed_run *run, const struct matmul *matmul) {
    const char *library = trace_enclosing_library(trace_of(run->symbolizer, matmul->site->stack));
    return !library || strcmp(library, "cuBLAS") == 0;
}

/* These launch what the user has written in Python, in a shape that the user has chosen. */
bool kernel_is_users(struct symbolizer *symbolizer, const struct site *launch) {
    static const char *const launchers[] = {"/cupy/_core/raw.", "cupyx.jit",      "numba",
                                            "pycuda",           "triton.runtime", "/cuda/bindings/",
                                            "/cuda/core/",      "cuda.core",      NULL};
    const struct trace *trace = trace_of(symbolizer, launch->stack);
    if (launch->api->class != CLASS_LAUNCH || launch->products.count ||
        trace_enclosing_library(trace) || site_launches_nccl(launch) ||
        kernel_is_from_nvidia_templates(kernel_name(symbolizer, launch)))
        return false;
    return trace->site->origin == ORIGIN_USER ||
           (trace_callee(trace) && contains_any(trace_callee(trace)->module, launchers));
}

total_list heavy_user_kernels(const struct analysed_run *run) {
    enum { LONG_KERNEL_NS = 20 * 1000 };
    static const double HEAVY_SHARE = 0.2;
    total_list kernels = totals_of(NULL, busy_charges_of(run), KEYS(by_kernel), COST_USUAL_NS),
               heavy = {0};
    struct index long_ones = {0};
    FOR_EACH (charge, run->work)
        if (charge->costs[COST_GPU_NS] > LONG_KERNEL_NS * charge->costs[COST_LAUNCHES])
            index_add(&long_ones, hash_mix(0, (uintptr_t)charge->site));
    FOR_EACH (kernel, kernels)
        if (kernel->lead->kernel && slow_work_share(run, kernel->charges) >= HEAVY_SHARE &&
            index_get(&long_ones, hash_mix(0, (uintptr_t)kernel->lead->site)) &&
            kernel_is_users(run->symbolizer, kernel->lead->site))
            LIST_ADD(heavy, kernel);
    return heavy;
}

const char *busy_kernel_name(const struct analysed_run *run, const struct site *launch) {
    enum { NAME_WIDTH = 48 };
    return text_shorten(text_printable(name_abridged(kernel_name(run->symbolizer, launch))),
                        NAME_WIDTH);
}
