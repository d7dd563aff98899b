#include "engine/site_rule.h"
#include "rules/churn.h"
#include "rules/rules.h"

static bool selects(const struct site *site) {
    return site->api->class == CLASS_CREATE && site->api->object == PINNED_MEMORY;
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    churn_describe(run, finding, "pinned buffer");
    finding->advice =
        "pin one staging buffer of the largest size and keep it. Wait for each copy to "
        "end before you refill it; pinned memory cannot be swapped out.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &pinned_memory_churn,
        .selects = selects,
        .is_exempt = churn_is_exempt,
        .repeats = churn_repeats,
        .cost = churn_cost,
        .has_saving = true,
        .edit = EDIT_REMOVED,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule pinned_memory_churn = {
    .name = "pinned-memory-churn",
    .summary = "Host memory is pinned and released for every copy.",
    .why = "Pinning locks each page and maps it for the GPU. That takes far longer than the copy "
           "that it is meant to speed up.",
    .fires = "A site pins memory again after memory of its own, of about that size, was released. "
             "Registering a large buffer for one transfer is not flagged.",
    .fix = "Pin one staging buffer and keep it.",
    .caveat = "A copy from the buffer must end before the buffer is refilled. Pinned memory cannot "
              "be swapped out.",
    .blame = BLAME_USER,
    .is_found_by_counts = true,
    .find = find,
};
