#include "base/text.h"
#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "rules/churn.h"
#include "rules/rules.h"

/* Any rarer, and it is polling, which is the fix. */
enum { FREQUENT_GAP_NS = 50 * 1000 * 1000 };

static bool is_nvml_start(const struct api *api) {
    return api->class == CLASS_CREATE && api->object == NVML_SESSION;
}

static bool selects(const struct site *site) {
    return site->api->class == CLASS_SLOW_QUERY || is_nvml_start(site->api);
}

static bool has_timing(const struct site *site, uint64_t gap_ns) {
    return is_nvml_start(site->api) || gap_ns < FREQUENT_GAP_NS ||
           gap_ns / 100 < site_median_ns(site);
}

static uint64_t repeats(const struct site *site) {
    return is_nvml_start(site->api) ? churn_repeats(site) : site_calls_beyond_needed(site);
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    if (is_nvml_start(finding->api)) {
        churn_describe(run, finding, "NVML session");
        finding->advice = "call nvmlInit() once at start-up and nvmlShutdown() once at exit. A "
                          "forked child needs its own.";
        return;
    }
    uint64_t gap_ns = finding_gap_ns(finding);
    finding->headline = gap_ns == UINT64_MAX
                            ? wording_ran(finding)
                            : arena_format("%s, about every %s", wording_ran(finding),
                                           text_duration(gap_ns + finding->median_ns));
    finding->advice =
        finding_framework(finding) == PYTORCH
            ? "ask once, or every few hundred steps; torch.cuda.memory_allocated() needs no driver "
              "call. Other processes can change the answer meanwhile."
            : "ask once and keep the answer, or poll rarely. Other processes can change the answer "
              "meanwhile, so still handle a failed allocation.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &slow_query_in_loop,
        .selects = selects,
        .repeats_across_stacks = true,
        .has_timing = has_timing,
        .repeats = repeats,
        .cost = churn_cost,
        .has_saving = true,
        .edit = EDIT_REMOVED,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule slow_query_in_loop = {
    .name = "slow-query-in-loop",
    .summary = "Free memory or NVML's state is polled for every small operation.",
    .why = "cudaMemGetInfo and NVML's queries go to the kernel driver each time, which takes from "
           "microseconds to milliseconds. Starting and stopping NVML around a query costs more "
           "still.",
    .fires = "cudaMemGetInfo or an NVML query repeats more than about 20 times a second, or so "
             "often that it takes 1% of the time; or NVML is started again after each shutdown.",
    .fix = "Keep the answer, or poll rarely. Start NVML once.",
    .caveat = "Free memory changes under other processes, so a kept figure is only a hint.",
    .blame = BLAME_USER,
    .find = find,
};
