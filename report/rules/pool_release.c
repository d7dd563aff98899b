#include "base/text.h"
#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "rules/churn.h"
#include "rules/rules.h"

/* Memory that the pool already holds is handed out in a microsecond or two. */
enum { POOL_MISS_NS = 20 * 1000 };

static bool selects(const struct site *site) {
    return site->api->class == CLASS_CREATE && site->api->object == POOL_MEMORY;
}

static bool has_timing(const struct site *site, uint64_t gap_ns) {
    (void)gap_ns;
    return site_median_ns(site) >= POOL_MISS_NS;
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    churn_describe(run, finding, "buffer");
    finding->evidence =
        arena_format("the median call takes %s, as a fresh allocation does, so the pool "
                     "is giving its memory back at each sync",
                     text_duration(finding->median_ns));
    finding->advice = "raise cudaMemPoolAttrReleaseThreshold with cudaMemPoolSetAttribute(), for "
                      "instance to UINT64_MAX. Other processes cannot use what the pool keeps.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &pool_release,
        .selects = selects,
        .has_timing = has_timing,
        .is_exempt = churn_is_exempt,
        .repeats = churn_repeats,
        .cost = churn_cost,
        .edit = EDIT_NO_HOST_TIME,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule pool_release = {
    .name = "pool-release",
    .summary = "cudaMallocAsync stays slow, because its pool keeps no memory.",
    .why = "A pool's release threshold is zero unless it is set, so each sync returns all unused "
           "memory to the system, and the next allocation must map it again.",
    .fires =
        "A site allocates from a pool again after freeing, and the median call takes 20 µs or "
        "more. A saving is given only with GPU time, because the release itself is part of a sync.",
    .fix = "Raise cudaMemPoolAttrReleaseThreshold to the memory that the loop needs, or to "
           "UINT64_MAX.",
    .caveat = "Other processes and allocators cannot use what the pool keeps. cudaMemPoolTrimTo "
              "gives it back.",
    .blame = BLAME_USER,
    .find = find,
};
