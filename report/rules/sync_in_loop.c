#include "base/text.h"
#include "engine/site_cost.h"
#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "rules/rules.h"
#include "rules/sync_advice.h"

enum {
    SCALAR_BYTES = 64,
    TIGHT_REPEATS = 63,
    SHORT_WAIT_NS = 40 * 1000, /* Any longer, and it is waiting for real work. */
    TIGHT_GAP_NS = 250 * 1000,
    IDLE_WAIT_NS = 2 * 1000, /* Any shorter, and there was nothing to wait for. */
};

static bool is_read_back(const struct site *site) {
    bool blocks = site->api->class == CLASS_COPY || site->pageable || site_is_awaited(site);
    return site_is_copy(site) && blocks && site->direction == TO_HOST && site->amount_max &&
           site->amount_max <= SCALAR_BYTES;
}

static bool is_bare_sync(const struct site *site) {
    /* After a copy, the sync is that copy's; the rules about copies judge the two together. */
    return site->api->class == CLASS_SYNC && !site->cause && 2 * site->covered_waits < site->calls;
}

static bool selects(const struct site *site) {
    return is_read_back(site) || is_bare_sync(site);
}

static bool has_timing(const struct site *site, uint64_t gap_ns) {
    uint64_t wait_ns = site_median_ns(site);
    FOR_EACH (sync, site->follow_ups)
        wait_ns += site_median_ns(sync);
    return wait_ns >= IDLE_WAIT_NS && wait_ns < SHORT_WAIT_NS && gap_ns < TIGHT_GAP_NS;
}

/* The odd long wait is for real work. */
static uint64_t short_waits_ns(const struct site *site) {
    uint64_t long_ns = distribution_excess_ns(site->latencies, SHORT_WAIT_NS);
    uint64_t capped_ns = site->calls * SHORT_WAIT_NS;
    uint64_t rest_ns =
        site->total_ns > long_ns ? site->total_ns - long_ns : site->calls * site_median_ns(site);
    return rest_ns < capped_ns ? rest_ns : capped_ns;
}

static struct cost cost(const struct site *site, uint64_t typical_ns) {
    (void)typical_ns;
    uint64_t ns = short_waits_ns(site);
    FOR_EACH (sync, site->follow_ups)
        ns += short_waits_ns(sync);
    return (struct cost){.ns = ns};
}

/* With GPU time, any wait or small blocking copy may be at fault, however long it takes. */
static bool may_drain(const struct site *site) {
    bool blocks = site->api->class == CLASS_COPY || site_is_awaited(site) ||
                  (site->direction == TO_HOST && site->pageable);
    bool crosses = site->direction == TO_HOST || site->direction == TO_DEVICE;
    return is_bare_sync(site) || (site_is_copy(site) && blocks && crosses && site->amount_max &&
                                  site->amount_max < SMALL_COPY_BYTES);
}

static const struct site_rule tight_loops = {
    .rule = &sync_in_loop,
    .selects = selects,
    .repeats_across_stacks = true,
    .has_timing = has_timing,
    .min_repeats = TIGHT_REPEATS,
    .cost = cost,
};

static const struct site_rule drains = {
    .rule = &sync_in_loop,
    .selects = may_drain,
    .repeats_across_stacks = true,
    .min_repeats = 9,
    .cost = cost,
};

/* The share of the calls that had work to wait for. */
static double draining_share(const struct finding *finding) {
    uint64_t draining = 0;
    FOR_EACH (site, finding->sites)
        draining += site->behind_work;
    return (double)draining / (double)finding->calls;
}

static bool is_frequent(const struct analysed_run *run, const struct finding *finding) {
    double per_step = sites_calls_per_step(run, finding->sites), share = draining_share(finding);
    return per_step ? per_step * share > 1.5 : (double)finding->calls * share > TIGHT_REPEATS;
}

/* The copy becomes work on the device, and a step that waits many times still waits once. */
static struct gain gain_without(const struct analysed_run *run, site_list sites, bool spares_one) {
    unsigned edit = EDIT_NO_WAIT | EDIT_NO_HOST_TIME | EDIT_KEPT_ON_DEVICE |
                    (spares_one ? EDIT_SPARES_LAST_WAIT : 0);
    return gain_of(run, (struct fix){.sites = sites, .edit = edit});
}

/* Nobody but its authors can move the wait out of a library's call. */
static void price(struct finding *finding, enum nature nature, struct gain gain) {
    finding_price(finding, trace_enclosing_library(finding->trace) ? NATURE_INTENDED : nature,
                  gain);
}

static void describe(const struct analysed_run *run, struct finding *finding, bool is_tight) {
    const struct site *primary = finding->primary;
    finding->headline = site_is_copy(primary)
                            ? arena_format("%s, each time to %s %s", wording_ran(finding),
                                           primary->direction == TO_HOST ? "read back" : "upload",
                                           wording_sizes(finding))
                            : arena_format(is_tight ? "%s with little work to wait for"
                                                    : "%s, each time emptying the GPU's queue",
                                           wording_ran(finding));
    uint64_t per_step = (uint64_t)(sites_calls_per_step(run, finding->sites) + 0.5);
    if (per_step > 1)
        finding->evidence =
            arena_format("the host waits for the GPU %s a step, and the GPU then for the host",
                         text_amount(per_step, "time"));
    else if (is_tight && finding_gap_ns(finding) != UINT64_MAX)
        finding->evidence =
            arena_format("the GPU runs dry each time, and only about %s pass until the next",
                         text_duration(finding_gap_ns(finding)));
    finding->advice = per_step == 1 ? lone_sync_advice(finding) : sync_advice(finding);
}

/* One wait hides the cost of the next, so that each line alone gains little. They are then judged
 * together, and share the gain by their calls. */
static void judge_together(const struct analysed_run *run, finding_list findings) {
    site_list all = {0};
    uint64_t calls = 0;
    double separate_share = 0;
    FOR_EACH (finding, findings) {
        FOR_EACH (site, finding->sites)
            LIST_ADD(all, site);
        calls += finding->calls;
        separate_share += finding->gain.share;
    }
    struct gain joint = findings.count > 1 ? gain_without(run, all, true) : (struct gain){0};
    if (!gain_is_costly(NATURE_ORDINARY, joint) || joint.share < 2 * separate_share)
        return;
    FOR_EACH (finding, findings) {
        price(finding, is_frequent(run, finding) ? NATURE_ORDINARY : finding->nature,
              gain_part(joint, (double)finding->calls / (double)calls));
        finding->evidence = arena_format(
            "this is its part of the %s that the waits at %s cost together; all must go",
            text_share(joint.share), text_amount(findings.count, "line"));
    }
}

static finding_list replayed_findings(const struct analysed_run *run) {
    site_list sites = {0};
    FOR_EACH (site, run->sites)
        if (timelines_get(run->timelines, site->process))
            LIST_ADD(sites, site);
    struct analysed_run timed = narrowed(run, sites);
    finding_list candidates = site_rule_apply(&drains, &timed), findings = {0};
    FOR_EACH (finding, candidates) {
        bool is_often = is_frequent(run, finding);
        struct gain gain = gain_without(run, finding->sites, is_often);
        if (!gain.is_replayed || draining_share(finding) < 0.25)
            continue;
        /* Another process lengthens the waits of a tight loop beyond recognition. */
        is_often |= gain.is_gpu_shared && finding->calls > TIGHT_REPEATS && gain.share > 0.25;
        price(finding, is_often ? NATURE_ORDINARY : NATURE_INTENDED, gain);
        describe(run, finding, false);
        LIST_ADD(findings, finding);
    }
    judge_together(run, findings);
    return findings;
}

static finding_list tight_findings(const struct analysed_run *run) {
    finding_list findings = site_rule_apply(&tight_loops, run);
    FOR_EACH (finding, findings) {
        struct gain gain = run->ignores_time
                               ? (struct gain){0}
                               : gain_without(run, finding->sites, is_frequent(run, finding));
        price(finding, gain.is_replayed ? NATURE_WASTE : finding->nature,
              gain.is_replayed ? gain : finding->gain);
        describe(run, finding, true);
    }
    return findings;
}

/* A part may be small, since many of them become one finding. */
static bool is_notable(struct gain gain) {
    return gain.share >= NOTABLE_SHARE / (gain.is_a_part ? 10 : 1) &&
           gain.summed_ns >= 1000ULL * 1000;
}

/* An error from the replay comes first, then a tight loop, and then a note from the replay. */
static finding_list find(const struct analysed_run *run) {
    if (run->ignores_time)
        return site_rule_apply(&drains, run);
    finding_list replayed = replayed_findings(run), findings = {0};
    FOR_EACH (finding, replayed)
        if (finding->severity == SEVERITY_ERROR)
            LIST_ADD(findings, finding);
    struct analysed_run rest = narrowed(run, sites_unclaimed(run->sites, findings));
    finding_list tight = tight_findings(&rest);
    FOR_EACH (finding, tight)
        LIST_ADD(findings, finding);
    FOR_EACH (finding, replayed)
        if (finding->severity == SEVERITY_NOTE && is_notable(finding->gain) &&
            sites_unclaimed(finding->sites, tight).count == finding->sites.count)
            LIST_ADD(findings, finding);
    return findings;
}

const struct rule sync_in_loop = {
    .name = "sync-in-loop",
    .summary = "The host waits for the GPU again and again, and leaves it idle each time.",
    .why =
        "Each wait empties the GPU's queue, so the host and the device take turns and every "
        "launch pays its full latency. The usual causes are a scalar read back for each element, "
        "such as .item() for each parameter, and a small blocking upload in each layer.",
    .fires =
        "A sync, or a blocking copy of less than 64 KiB in either direction, empties the queue "
        "several times a step, and the replay gains 5% without it. From 2%, or for one wait a "
        "step, it is a note, unless it only exposes a call that is an error itself. A tight loop "
        "is flagged even without GPU time: at least 64 syncs "
        "or read-backs of up to 64 bytes, under 40 µs each and within about 250 µs of each "
        "other. A sync that leaves later work queued or joins one of several streams is not "
        "flagged, and one inside a call of Thrust or an NVIDIA library is only a note.",
    .fix = "Keep the values on the device, and read them back together.",
    .caveat = "Host code that branches on a value needs it. Asynchronous errors show up later.",
    .blame = BLAME_USER,
    .find = find,
};
