#include "base/text.h"
#include "engine/kernel_finding.h"
#include "rules/rules.h"

static void describe(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    (void)flaw;
    finding->headline = arena_format("%s computes an address from %%gridid", kernel);
    finding->evidence =
        "all threads of a launch read the same value, and it grows with every launch "
        "of any kernel";
    finding->advice =
        "build the index from blockIdx and threadIdx. To number launches, count them on "
        "the host and pass the count.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct kernel_rule how = {&gridid_as_index, 1U << FLAW_GRID_ID,
                                           .describe = describe};
    return kernel_rule_apply(&how, run);
}

const struct rule gridid_as_index = {
    .name = "gridid-as-index",
    .summary = "A kernel uses the PTX register %gridid in an address.",
    .why =
        "It counts the launches of a context, and is no index. In the grid demo, four launches of "
        "one kernel read 11, 12, 14 and 15. So the address is most likely wrong.",
    .fires = "The address of a load, a store or an atomic operation depends on %gridid.",
    .fix =
        "Build the index from blockIdx and threadIdx, or pass the launch's number as an argument.",
    .caveat = "Storing or comparing the value is left alone.",
    .find = find,
};
