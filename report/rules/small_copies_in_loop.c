#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "rules/rules.h"

enum {
    TIGHT_GAP_NS = 100 * 1000,
    QUICK_COPY_NS = 40 * 1000, /* Any longer, and it is waiting for earlier work. */
};

static bool selects(const struct site *site) {
    return site_is_copy(site) && site->amount_max && site->amount_max < SMALL_COPY_BYTES;
}

static bool has_timing(const struct site *site, uint64_t gap_ns) {
    return gap_ns < TIGHT_GAP_NS && site_median_ns(site) < QUICK_COPY_NS;
}

/* A framework that feeds each launch or graph its input has nothing to batch it with. */
static bool is_exempt(const struct analysed_run *run, const struct site *site) {
    bool feeds_each_launch = 2 * site->interleaved > site->calls;
    return !run->ignores_time && feeds_each_launch &&
           site->total_ns <= site->process->wall_ns / 10 && site_is_in_dependency(run, site);
}

static struct cost cost(const struct site *site, uint64_t typical_ns) {
    struct cost cost = {.ns = site_steady_ns(site, typical_ns)};
    FOR_EACH (sync, site->follow_ups)
        cost.ns += site_median_ns(sync) < QUICK_COPY_NS ? sync->calls * site_median_ns(sync) : 0;
    /* The odd slow call met a busy GPU or a full queue. */
    uint64_t waiting_ns =
        site->behind_work ? distribution_excess_ns(site->latencies, QUICK_COPY_NS) : 0;
    cost.hides_waiting = 4 * waiting_ns > cost.ns;
    cost.ns = cost.hides_waiting ? site->calls * typical_ns : cost.ns;
    cost.around_ns =
        site->gaps.count && site_gap_ns(site) < TIGHT_GAP_NS ? site->calls * site_gap_ns(site) : 0;
    return cost;
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    (void)run;
    static const char *const directions[] = {"", " to the device", " to the host", " on the device",
                                             " on the host"};
    finding->headline =
        arena_format("%s, each time for %s%s", wording_ran(finding), wording_sizes(finding),
                     directions[finding->primary->direction]);
    uint64_t bytes = 0;
    FOR_EACH (site, finding->sites)
        bytes += site->amount_sum;
    finding->evidence = arena_format("together they moved only %s, at %s a call", text_bytes(bytes),
                                     text_duration(finding->median_ns));
    finding->advice =
        finding_framework(finding) == PYTORCH
            ? "torch.stack() or torch.cat() the pieces and move them in one copy. Packing needs a "
              "buffer of their total size."
            : "pack the pieces and copy them at once; cudaMemcpy2D() does it for a fixed stride. "
              "Packing needs a buffer of their total size.";
    finding->advice = wording_for_owner(finding, finding->advice);
    const char *library = trace_enclosing_library(finding->trace);
    if (library) {
        finding_price(finding, NATURE_INTENDED, finding->gain);
        finding->advice = arena_format(
            "%s makes these copies inside its own calls, so call it less often, on larger batches.",
            library);
    }
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &small_copies_in_loop,
        .selects = selects,
        .repeats_across_stacks = true,
        .has_timing = has_timing,
        .is_exempt = is_exempt,
        .min_repeats = 63,
        .cost = cost,
        .has_saving = true,
        .edit = EDIT_REMOVED | EDIT_NO_SHORT_GAP | EDIT_SPARES_LAST_WAIT,
        .is_gain_a_limit = true,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule small_copies_in_loop = {
    .name = "small-copies-in-loop",
    .summary = "Data moves in many small copies.",
    .why = "A copy takes several microseconds whatever its size. In that time the bus could move "
           "about a hundred kilobytes.",
    .fires = "A copy of less than 64 KiB repeats at least 64 times, and the next follows within "
             "about 100 µs. One small copy for each long step is not flagged.",
    .fix = "Pack the pieces and copy them together, or use cudaMemcpy2D, cudaMemcpyBatchAsync or a "
           "gather kernel.",
    .caveat = "Packing needs a staging buffer, and costs a pass over the data on the host.",
    .blame = BLAME_USER,
    .find = find,
};
