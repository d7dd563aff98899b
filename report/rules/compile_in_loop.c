#include "engine/site_cost.h"
#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "profile/site_groups.h"
#include "rules/rules.h"

enum { MIN_COMPILATIONS = 6, MIN_WITNESS_CALLS = 4 };

/* Building the same code again is object churn. */
static bool builds_new_code(const struct site *site) {
    const struct site *creation = site->cause ? site->cause : site;
    return site->api->compiles && 2 * creation->recreated < creation->calls &&
           site->errors < site->calls;
}

/* The share of a site's calls that began before then. */
static double progress_at(const struct site *site, uint64_t time_ns) {
    double calls = 0;
    FOR_EACH (period, site->timeline) {
        if (time_ns > period.start_ns + period.width_ns)
            calls += (double)period.calls;
        else if (time_ns > period.start_ns)
            calls += (double)period.calls * (double)(time_ns - period.start_ns) /
                     (double)period.width_ns;
    }
    return calls / (double)site->calls;
}

/* When the first and the last of the calls began, without the odd one far from the rest. */
static struct span span_of(site_list sites) {
    distribution starts = {0};
    FOR_EACH (site, sites)
        FOR_EACH (period, site->timeline)
            LIST_ADD(starts, (struct bin){period.start_ns + period.width_ns / 2, period.calls});
    distribution_settle(&starts);
    return (struct span){distribution_quantile(starts, 0.2), distribution_quantile(starts, 0.9)};
}

/* Work that repeats tells how far the program had come. That of the compiling line itself may be a
 * search among kernels, so it counts only if there is no other, and if the program ends with it. */
static site_list witnesses_for(const struct analysed_run *run, const struct site *compiling,
                               uint64_t since_ns) {
    enum { FINAL_CALLS = 32 };
    const struct process *process = compiling->process;
    site_list others = {0}, final = {0};
    FOR_EACH (site, process->sites)
        if (api_queues_work(site->api) && site->calls >= MIN_WITNESS_CALLS &&
            progress_at(site, since_ns) < 1 &&
            site_line_hash(run, site) != site_line_hash(run, compiling))
            LIST_ADD(others, site);
    process_take_turn(process);
    for (size_t i = process->calls.count; i-- && final.count < FINAL_CALLS;) {
        const struct site *site = process->calls.items[i].site;
        if (api_queues_work(site->api) && site->calls >= MIN_WITNESS_CALLS)
            LIST_ADD(final, site);
    }
    return others.count ? others : final;
}

/* Compiling that is over before half of the work is done is warm-up. */
static bool goes_on_with_the_work(const struct analysed_run *run, site_list compiling) {
    struct span span = span_of(compiling);
    uint64_t during = 0, later = 0;
    site_list witnesses = witnesses_for(run, compiling.items[0], span.start_ns);
    FOR_EACH (site, witnesses) {
        double first = progress_at(site, span.start_ns), last = progress_at(site, span.end_ns);
        *(last >= 0.5 && last - first >= 0.25 ? &during : &later) += site->calls;
    }
    return during > later;
}

static site_list guilty_sites(const struct analysed_run *run) {
    site_list compiling = {0}, guilty = {0};
    FOR_EACH (site, run->sites)
        if (builds_new_code(site))
            LIST_ADD(compiling, site);
    site_groups processes = sites_by_process(compiling);
    FOR_EACH (sites, processes) {
        site_list repeated = {0};
        FOR_EACH (site, *sites)
            if (site_calls_beyond_needed(site))
                LIST_ADD(repeated, site);
        site_groups lines = sites_by_line(run, repeated);
        FOR_EACH (line, lines) {
            uint64_t most_calls = 0;
            FOR_EACH (site, *line)
                most_calls = site->calls > most_calls ? site->calls : most_calls;
            if (most_calls >= MIN_COMPILATIONS &&
                (run->ignores_time || goes_on_with_the_work(run, *line)))
                FOR_EACH (site, *line)
                    LIST_ADD(guilty, site);
        }
    }
    return guilty;
}

/* A search for the best kernel also allocates, waits and asks. It does so within the statement that
 * compiles, and a few times for each compilation. */
static site_list consequences_of(const struct analysed_run *run, const struct finding *finding) {
    enum { MOST_CALLS_EACH = 16 };
    struct index statements = {0};
    FOR_EACH (site, finding->sites)
        index_add(&statements, site_statement_hash(run, site));
    site_list sites = {0};
    FOR_EACH (site, run->sites)
        if (!api_queues_work(site->api) && site->calls <= MOST_CALLS_EACH * finding->calls &&
            index_get(&statements, site_statement_hash(run, site)))
            LIST_ADD(sites, site);
    return sites;
}

static bool passes_through(const struct trace *trace, const char *name) {
    FOR_EACH (frame, trace->frames)
        if (frame.origin != ORIGIN_USER &&
            (strstr(frame.module, name) || (frame.function && strstr(frame.function, name))))
            return true;
    return false;
}

static const char *advice(const struct finding *finding) {
    const struct trace *trace = finding->trace;
    enum framework framework = finding_framework(finding);
    if (passes_through(trace, "_inductor") || passes_through(trace, "_dynamo"))
        return "torch.compile builds code for each new shape or constant. Pass dynamic=True, or "
               "pad to a few sizes; TORCH_LOGS=recompiles says what changed.";
    if (passes_through(trace, "triton"))
        return "Triton compiles for each value of a tl.constexpr and of an autotuning key. Pass "
               "what changes as a plain argument, with do_not_specialize if need be.";
    if (passes_through(trace, "cudnn") && framework == PYTORCH)
        return passes_through(trace, "attention")
                   ? "cuDNN builds an attention kernel for each new length. Pad to a few lengths, "
                     "or call torch.backends.cuda.enable_cudnn_sdp(False)."
                   : "cuDNN builds and tries kernels for each new shape. Set "
                     "torch.backends.cudnn.benchmark = False, or pad to a few sizes.";
    switch (framework) {
    case JAX:
        return "jax.jit compiles for each new shape, static argument and function object. Pad to a "
               "few sizes, and jit the function once, outside the loop.";
    case NUMBA:
    case CUPY:
        return "define the kernel once, outside the loop, and pass what changes as an argument "
               "instead of building it into the code.";
    default:
        return "pass what changes as a kernel argument instead of building it into the code, or "
               "pad to a few sizes. Code that is less special may run a little slower.";
    }
}

static void assess(const struct analysed_run *run, struct finding *finding) {
    finding->consequences = consequences_of(run, finding);
    struct gain gain = gain_of(run, finding_fix(finding, EDIT_REMOVED | EDIT_NO_LONG_GAP, false)),
                on_host = finding->gain;
    /* A compiler that is no CUDA call shows only in the replay. */
    on_host.saving_ns = finding->api->class == CLASS_BUILD ? on_host.saving_ns : 0;
    finding_price(finding, NATURE_AVOIDABLE, gain.is_replayed ? gain : on_host);
    finding->headline = arena_format("%s, for new code all through the run", wording_ran(finding));
    if (finding->gain.summed_ns > 2 * finding->total_ns)
        finding->evidence = "most of the time goes to the compiler, on the host before each call";
    finding->advice = advice(finding);
}

static uint64_t all_calls(const struct site *site) {
    return site->calls;
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &compile_in_loop,
        .selects = builds_new_code,
        .repeats = all_calls,
        .min_repeats = 1,
        .has_saving = true,
    };
    struct analysed_run part = narrowed(run, guilty_sites(run));
    finding_list findings = site_rule_apply(&how, &part);
    FOR_EACH (finding, findings)
        if (!run->ignores_time)
            assess(run, finding);
    return findings;
}

const struct rule compile_in_loop = {
    .name = "compile-in-loop",
    .summary = "One line keeps compiling or loading new device code while its loop runs.",
    .why = "A compilation takes from tens of milliseconds to seconds, and the GPU waits. It comes "
           "back when something that changes is built into the code: a Triton constant, a shape "
           "under cuDNN's search or torch.compile, a function that is jitted anew.",
    .fires = "A line compiles, links or loads different code at least six times, and still does so "
             "when half of the program's repeated work is done. Warm-up and autotuning that end "
             "sooner are not flagged. It is a note unless it is costly enough to be an error.",
    .fix = "Pass what changes as an argument, or pad the inputs to a few sizes.",
    .caveat =
        "Code that is less special may run a little slower, and padding does work for nothing.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_COMPILE,
    .is_note_when_cheap = true,
    .find = find,
};
