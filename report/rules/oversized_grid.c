#include "engine/busy_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"
#include "timeline/machine.h"

static double block_ns(const struct analysed_run *run, const struct site *site) {
    uint64_t ns = timeline_site_gpu_ns(timelines_get(run->timelines, site->process), site);
    return site->captured || !site->amount_sum ? 0 : (double)ns / (double)site->amount_sum;
}

static bool is_bound_by_starts(const struct analysed_run *run, const struct site *site) {
    double ps = 1000 * block_ns(run, site);
    return ps > 0 && ps <= 1.1 * BLOCK_START_PS;
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    const struct site *site = finding->primary;
    finding->headline = arena_format(
        "%s ends as fast as its %s can be started, and takes %s", busy_kernel_name(run, site),
        text_amount(site->amount_max, "block"), busy_finding_share(run, finding));
    busy_finding_explain(finding, arena_format("a block takes %.2f ns of the GPU's time, so most "
                                               "have little or nothing to do",
                                               block_ns(run, site)));
    finding->advice = "check that the grid is the number of elements divided by the block's size, "
                      "and not the number of elements or of bytes. If it is, give each thread "
                      "several elements in a grid-stride loop.";
}

static finding_list find(const struct analysed_run *run) {
    finding_list findings = {0};
    total_list kernels = heavy_user_kernels(run);
    FOR_EACH (kernel, kernels) {
        struct account slow = {0};
        FOR_EACH (charge, kernel->charges)
            if (is_bound_by_starts(run, charge->site))
                slow_work_add(&slow, charge, 1, 0);
        struct finding *finding = busy_finding_of(&oversized_grid, run, slow.charges, true);
        if (!finding)
            continue;
        describe(run, finding);
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule oversized_grid = {
    .name = "oversized-grid",
    .summary = "A kernel has so many blocks that starting them takes all of its time.",
    .why =
        "An H100 starts about 1.7 thousand million blocks a second, even if they return at "
        "once. A grid that was never divided by the block's size is hundreds of times too large.",
    .fires = "A kernel of your own holds a fifth of a step, and takes at most 0.66 ns for each "
             "block. It is always a note, and its bound is the kernel's time.",
    .fix = "Launch only the blocks that have work, and give each thread several elements.",
    .caveat = "A sound kernel that moves a few bytes in each thread runs at nearly the same rate, "
              "and gains little. A GPU that starts blocks more slowly never gets this note.",
    .blame = BLAME_USER,
    .find = find,
};
