#include "engine/kernel_finding.h"

#include "base/text.h"
#include "engine/kernel_traces.h"
#include "engine/price.h"
#include "symbols/names.h"

struct cause {
    struct finding *finding;
    struct kernel_use *use;
    const struct flaw *flaw; /* the first of the gravest */
    const struct inspected_function *inspected;
    uint32_t line; /* in the kernel's source; 0 if it is unknown */
    LIST(const struct frame *) sites;
    struct index members; /* its sites and its kernels */
};

struct causes {
    LIST(struct cause *) list;
    struct index by_key;
};

/* A kernel this short is bound by its launch. */
static bool is_brief(const struct inspected_function *inspected) {
    enum { BRIEF_NS = 5000 };
    return inspected->gpu_ns < BRIEF_NS * inspected->launches;
}

/* cuRAND's manual has each thread keep its generator in an array of these structs. */
static bool is_random_state(const struct inspected_function *inspected, const struct flaw *flaw) {
    enum { XORWOW_AND_MRG_BYTES = 48, PHILOX_BYTES = 64 };
    return (flaw->stride == XORWOW_AND_MRG_BYTES || flaw->stride == PHILOX_BYTES) &&
           strstr(inspected->function->symbol, "curandState");
}

/* The caller of a function in NVIDIA's headers chooses its addresses and its types, but not its
 * arrays or its divisions. */
static bool is_nvidias(const struct flaw *flaw, const struct trace *trace) {
    bool is_internal = flaw->kind == FLAW_LOCAL_ARRAY || flaw->kind == FLAW_DIVISION;
    return (is_internal ? trace->frames.items : trace->site)->origin == ORIGIN_CUDA;
}

/* Only the time shows whether an atomic lies on a path that most threads take. */
static enum nature nature_of(const struct inspected_function *inspected, const struct flaw *flaw,
                             const struct trace *trace) {
    return flaw->doubt || (flaw->kind == FLAW_CONTENTION && !inspected->gpu_ns) ||
                   trace->site->origin != ORIGIN_USER || is_nvidias(flaw, trace) ||
                   is_random_state(inspected, flaw) || is_brief(inspected)
               ? NATURE_INTENDED
               : NATURE_FLAW;
}

/* Flaws have one cause if they are at one line of one template, or if the judge says so. */
static struct cause *cause_for(struct causes *causes, const struct inspected_function *inspected,
                               const struct flaw *flaw, const struct trace *trace) {
    const struct frame *site = trace->site;
    uint64_t keys[] = {hash_mix(flaw->kind, site->line
                                                ? trace->hash
                                                : hash_text(0, name_abridged(inspected->kernel))),
                       hash_mix((uintptr_t)inspected, (uint64_t)flaw->kind << 32 | flaw->cause)};
    struct cause *cause = index_get(&causes->by_key, keys[0]);
    cause = cause ? cause : index_get(&causes->by_key, keys[1]);
    if (!cause) {
        cause = NEW(struct cause);
        *cause = (struct cause){NEW(struct finding), .use = NEW(struct kernel_use)};
        LIST_ADD(causes->list, cause);
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        index_put(&causes->by_key, keys[i], cause);
    return cause;
}

static void add_flaw(struct cause *cause, const struct inspected_function *inspected,
                     const struct placed_flaw *placed, const struct trace *trace) {
    const struct flaw *flaw = &placed->flaw;
    struct finding *finding = cause->finding;
    enum nature nature = nature_of(inspected, flaw, trace);
    if (!cause->flaw || nature > finding->nature) {
        cause->flaw = flaw;
        cause->inspected = inspected;
        cause->line =
            placed->places.count ? placed->places.items[placed->places.count - 1].line : 0;
        finding->nature = nature;
        finding->trace = trace;
    }
    if (nature == finding->nature && index_add(&cause->members, frame_hash(trace->site)))
        LIST_ADD(cause->sites, trace->site);
    if (index_add(&cause->members, hash_text(1, inspected->kernel))) {
        cause->use->instances++;
        cause->use->gpu_ns += inspected->gpu_ns;
        cause->use->gpu_share += inspected->gpu_share;
        finding->calls += inspected->launches;
    }
}

static int by_line(const void *left, const void *right) {
    return ORDER((*(struct frame *const *)left)->line, (*(struct frame *const *)right)->line);
}

static const char *other_lines(struct cause *cause) {
    enum { MOST_LINES = 8 };
    const struct frame *shown = cause->finding->trace->site;
    const char *lines = NULL;
    size_t count = 0;
    LIST_SORT(cause->sites, by_line);
    FOR_EACH (site, cause->sites)
        if (site->source == shown->source && site->line != shown->line && count++ < MOST_LINES)
            lines = text_join(lines, ", ", arena_format("%u", site->line));
    return lines ? arena_format("also at line%s %s%s", count > 1 ? "s" : "", lines,
                                count > MOST_LINES ? " and more" : "")
                 : NULL;
}

static const char *why_at_launch(const struct cause *cause) {
    if (!cause->inspected->is_kept || cause->finding->trace->site->image == cause->inspected->image)
        return NULL;
    return arena_format("the kernel was compiled at run time, so its launch is shown%s",
                        cause->line ? arena_format(" for line %u of its source", cause->line) : "");
}

static const char *why_a_note(const struct cause *cause) {
    return cause->flaw->doubt                               ? NULL
           : is_nvidias(cause->flaw, cause->finding->trace) ? "the code is NVIDIA's"
           : is_random_state(cause->inspected, cause->flaw)
               ? "cuRAND chooses the layout of its states"
           : cause->inspected->launch && cause->inspected->launch->captured &&
                   !cause->inspected->gpu_ns
               ? "the kernel runs in a graph; `cudaspy run --exact` times it"
           : cause->inspected->gpu_ns && is_brief(cause->inspected)
               ? "the kernel is too short for this to matter much"
               : NULL;
}

/* A program may put lines in front of a file's before it hands them to NVRTC. */
static const char *why_line_may_differ(const struct cause *cause) {
    const struct frame *site = cause->finding->trace->site;
    return cause->inspected->is_kept && site->file && !why_at_launch(cause) &&
                   !ends_with(site->file, ".py")
               ? "its lines are counted in the text that was compiled at run time, which may "
                 "differ from the file"
               : NULL;
}

static void complete(const struct kernel_rule *how, struct cause *cause) {
    enum { NAME_WIDTH = 48 };
    struct finding *finding = cause->finding;
    const struct site *launch = cause->inspected->launch;
    const char *name = name_abridged(cause->inspected->kernel);
    cause->use->name = cause->inspected->kernel;
    finding->rule = how->rule;
    finding->kernel = cause->use;
    finding->line_count = cause->sites.count;
    if (launch) {
        finding->api = launch->api;
        finding->process = launch->process;
        LIST_ADD(finding->processes, launch->process);
    }
    how->describe(
        finding, cause->flaw,
        text_shorten(text_printable(text_width(name) > NAME_WIDTH ? name_unqualified(name) : name),
                     NAME_WIDTH));
    const char *remarks[] = {why_a_note(cause), other_lines(cause), why_at_launch(cause),
                             why_line_may_differ(cause)};
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        finding->evidence =
            remarks[i] ? text_join(finding->evidence, "; ", remarks[i]) : finding->evidence;
}

/* No fix saves more than the kernel takes, and that can be claimed only once. */
static void claim_savings(finding_list findings, finding_list earlier) {
    struct index claimed = {0};
    FOR_EACH (finding, earlier)
        if (finding->kernel && finding->saving_ns)
            index_add(&claimed, hash_text(0, finding->kernel->name));
    FOR_EACH (finding, findings) {
        const struct kernel_use *use = finding->kernel;
        bool claims = finding->nature == NATURE_FLAW && use->gpu_ns &&
                      index_add(&claimed, hash_text(0, use->name));
        finding_price(finding, finding->nature,
                      (struct gain){.is_a_limit = true,
                                    .saving_ns = claims ? use->gpu_ns : 0,
                                    .share = use->gpu_share});
    }
}

static void add_function(struct causes *causes, const struct kernel_rule *how,
                         const struct analysed_run *run,
                         const struct inspected_function *inspected) {
    for (size_t i = 0; i < inspected->function->flaws.count; i++) {
        const struct placed_flaw *placed = &inspected->function->flaws.items[i];
        if (!(how->kinds & 1U << placed->flaw.kind) ||
            (how->fits_time && inspected_ns_per_thread(inspected) &&
             !how->fits_time(inspected, &placed->flaw)))
            continue;
        const struct trace *trace = kernel_trace_of(run->symbolizer, inspected, placed);
        /* A run has other things to say, so a dependency's kernel needs a clear case. */
        enum origin furthest = placed->flaw.doubt ? ORIGIN_USER : ORIGIN_DEPENDENCY;
        if (!inspected->launch || trace->site->origin <= furthest)
            add_flaw(cause_for(causes, inspected, &placed->flaw, trace), inspected, placed, trace);
    }
}

/* Time chooses which kernels of a run are inspected, so a baseline of a run holds none of them. */
finding_list kernel_rule_apply(const struct kernel_rule *how, const struct analysed_run *run) {
    finding_list findings = {0};
    if (!run->inspection || (run->ignores_time && !run->inspection->files.count))
        return findings;
    struct causes causes = {0};
    for (size_t i = 0; i < run->inspection->functions.count; i++)
        add_function(&causes, how, run, &run->inspection->functions.items[i]);
    FOR_EACH (cause, causes.list) {
        complete(how, cause);
        LIST_ADD(findings, cause->finding);
    }
    claim_savings(findings, run->earlier);
    return findings;
}
