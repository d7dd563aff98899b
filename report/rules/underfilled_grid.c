#include "base/text.h"
#include "engine/busy_finding.h"
#include "engine/site_cost.h"
#include "rules/rules.h"
#include "symbols/names.h"
#include "timeline/machine.h"
#include "timeline/nccl.h"

/* NCCL takes few multiprocessors on purpose. */
static bool selects(const struct site *site) {
    return site->api->class == CLASS_LAUNCH && site->amount_max < site->multiprocessors &&
           !site_launches_nccl(site);
}

/* A kernel of a few microseconds gains nothing from more blocks. Without GPU time, any may matter.
 */
static site_list those_that_matter(const struct analysed_run *run) {
    enum { LONG_KERNEL_NS = 10 * 1000, REAL_SHARE_DIVISOR = 5 };
    struct index by_kernel = {0};
    uint64_t all_ns = 0;
    FOR_EACH (timeline, run->timelines->list) {
        FOR_EACH (site, timeline->schedule.process->sites) {
            uint64_t key = hash_mix(0, (uintptr_t)site->kernel),
                     ns = timeline_site_gpu_ns(timeline, site);
            *index_number(&by_kernel, key) += selects(site) ? ns : 0;
            all_ns += ns;
        }
    }
    site_list sites = {0};
    FOR_EACH (site, run->sites) {
        const struct timeline *timeline = timelines_get(run->timelines, site->process);
        const uint64_t *kernel_ns = index_get(&by_kernel, hash_mix(0, (uintptr_t)site->kernel));
        if (!timeline || run->ignores_time ||
            (*kernel_ns >= all_ns / REAL_SHARE_DIVISOR &&
             2 * site->amount_max <= site->multiprocessors &&
             timeline_site_gpu_ns(timeline, site) / site->calls >= LONG_KERNEL_NS))
            LIST_ADD(sites, site);
    }
    return sites;
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    const struct site *primary = finding->primary;
    struct index kernels = {0};
    uint64_t most_blocks = 0;
    FOR_EACH (site, finding->sites) {
        index_add(&kernels, hash_text(0, kernel_name(run->symbolizer, site)));
        most_blocks = site->amount_max > most_blocks ? site->amount_max : most_blocks;
    }
    const char *kernel =
        kernels.map.count == 1
            ? arena_format("%s was", name_abridged(kernel_name(run->symbolizer, primary)))
            : arena_format("%u kernels were", kernels.map.count);
    finding->headline = arena_format("%s launched %s with at most %s on %u SMs", kernel,
                                     text_amount(finding->calls, "time"),
                                     text_amount(most_blocks, "block"), primary->multiprocessors);
    finding->advice = arena_format(
        "if this work matters, give each launch at least %u blocks, two for each SM, or batch "
        "several problems into one launch. A small grid is right for a small problem.",
        2 * primary->multiprocessors);
}

static uint64_t threads_of(const struct site *site) {
    return site->amount_max * site->shape.block[0] * site->shape.block[1] * site->shape.block[2];
}

/* The time may fall until the device is full of threads, unless other streams fill it anyway. */
static void price(const struct analysed_run *run, struct finding *finding) {
    struct account slow = {0};
    struct index own = {0};
    double busy_ns = 0, own_ns = 0;
    FOR_EACH (site, finding->sites)
        index_add(&own, hash_mix(0, (uintptr_t)site));
    charge_list busy = busy_charges_of(run);
    FOR_EACH (charge, busy) {
        const struct site *site = charge->site;
        if (!index_get(&own, hash_mix(0, (uintptr_t)site)) || site->captured)
            continue;
        const struct timeline *timeline = timelines_get(run->timelines, site->process);
        struct site_use use = timeline_site_use(timeline, site);
        slow_work_add(&slow, charge, 1,
                      (double)threads_of(site) / site->multiprocessors /
                          MOST_THREADS_PER_MULTIPROCESSOR);
        busy_ns += (double)charge->costs[COST_USUAL_NS];
        own_ns += use.work_calls
                      ? (double)use.gpu_ns * (double)use.calls_in_window / (double)use.work_calls
                      : 0;
    }
    const struct finding *priced =
        busy_ns > 0.6 * own_ns ? busy_finding_of(&underfilled_grid, run, slow.charges, true) : NULL;
    if (!priced)
        return;
    finding->work_ns = priced->work_ns;
    finding->headline =
        arena_format("%s, and took %s", finding->headline, busy_finding_share(run, priced));
    finding_price(finding, priced->nature, priced->gain);
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &underfilled_grid,
        .selects = selects,
        .min_repeats = 15,
        .cost = cost_is_elsewhere,
        .describe = describe,
    };
    struct analysed_run part = narrowed(run, those_that_matter(run));
    finding_list findings = site_rule_apply(&how, &part);
    for (size_t i = 0; !run->ignores_time && i < findings.count; i++)
        price(run, findings.items[i]);
    return findings;
}

const struct rule underfilled_grid = {
    .name = "underfilled-grid",
    .summary = "A kernel is launched repeatedly with fewer blocks than the device has SMs.",
    .why =
        "A block runs on one multiprocessor (SM), so the others stand idle unless another stream "
        "has work for them.",
    .fires =
        "A launch repeats at least 16 times and never has as many blocks as there are SMs. With "
        "GPU time, it must also leave half of them idle, take 10 µs or more, and hold a fifth of "
        "all GPU time. It is always a note. Where it runs by itself, the bound on its saving is "
        "for a device that is full of threads.",
    .fix = "Launch at least two blocks for each SM, and for a kernel that streams through memory "
           "several times as many as can be resident. Or batch small problems into one launch.",
    .caveat = "A small grid is right for a small problem, for the last step of a reduction, and "
              "where streams share the device.",
    .blame = BLAME_USER,
    .is_note_when_cheap = true,
    .find = find,
};
