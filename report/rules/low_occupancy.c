#include "engine/busy_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"
#include "timeline/machine.h"

enum { WARP = 32, REGISTERS_OF_A_MULTIPROCESSOR = 64 << 10 };

static uint32_t most_threads(const struct site *site) {
    uint32_t threads = process_card(site->process, site->device).threads_per_multiprocessor;
    return threads ? threads : MOST_THREADS_PER_MULTIPROCESSOR;
}

static double occupancy_of(const struct site *site) {
    return (double)site->occupancy.resident_blocks * site->occupancy.block_threads /
           most_threads(site);
}

/* Whether the registers would not have done for one more block. */
static bool is_bound_by_registers(struct occupancy occupancy) {
    enum { GRANULE = 8 };
    uint64_t warps = (occupancy.block_threads + WARP - 1) / WARP;
    uint64_t of_warp = (uint64_t)WARP * GRANULE * ((occupancy.registers + GRANULE - 1U) / GRANULE);
    return (occupancy.resident_blocks + 1U) * warps * of_warp > REGISTERS_OF_A_MULTIPROCESSOR;
}

/* A multiprocessor holds 16 to 32 blocks, however small they are. */
static bool has_small_blocks(struct occupancy occupancy) {
    enum { LEAST_BLOCK_LIMIT = 16 };
    return occupancy.block_threads <= WARP && occupancy.resident_blocks >= LEAST_BLOCK_LIMIT;
}

/* With fewer blocks than fit, it is the grid that leaves the warps unused. */
static bool is_low(const struct site *site) {
    struct occupancy occupancy = site->occupancy;
    return occupancy.resident_blocks && site->multiprocessors &&
           occupancy.block_threads ==
               site->shape.block[0] * site->shape.block[1] * site->shape.block[2] &&
           site->amount_max > (uint64_t)occupancy.resident_blocks * site->multiprocessors &&
           occupancy_of(site) <= (has_small_blocks(occupancy) ? 0.5 : 0.34);
}

/* Its compiler chooses large tiles for few warps. */
static bool is_tritons(const struct trace *trace) {
    return trace_callee(trace) && strstr(trace_callee(trace)->module, "triton");
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    const struct site *site = finding->primary;
    struct occupancy occupancy = site->occupancy;
    finding->headline = arena_format("%s fills only %s of each SM's threads, and takes %s",
                                     busy_kernel_name(run, site), text_share(occupancy_of(site)),
                                     busy_finding_share(run, finding));
    busy_finding_explain(
        finding, arena_format("an SM holds %s of %s, with %s for each thread and %s of shared "
                              "memory for each block",
                              text_amount(occupancy.resident_blocks, "block"),
                              text_amount(occupancy.block_threads, "thread"),
                              text_amount(occupancy.registers, "register"),
                              text_bytes(occupancy.shared_bytes)));
    unsigned blocks =
        (most_threads(site) / 2 + occupancy.block_threads - 1) / occupancy.block_threads;
    finding->advice =
        has_small_blocks(occupancy)
            ? "launch blocks of 128 or 256 threads, and shrink the grid by the same factor."
        : is_bound_by_registers(occupancy)
            ? arena_format("registers set the limit. Try __launch_bounds__(%u, %u), and keep it "
                           "only if it is faster: it may make the kernel spill.",
                           occupancy.block_threads, blocks)
            : arena_format("shared memory sets the limit. Half of the threads would run with %s or "
                           "less for each block, or with more threads in a block.",
                           text_bytes((uint64_t)occupancy.shared_bytes * occupancy.resident_blocks /
                                      blocks));
}

static finding_list find(const struct analysed_run *run) {
    finding_list findings = {0};
    total_list kernels = heavy_user_kernels(run);
    FOR_EACH (kernel, kernels) {
        struct account slow = {0};
        FOR_EACH (charge, kernel->charges)
            if (is_low(charge->site) && !is_tritons(charge_trace(run->symbolizer, charge)))
                slow_work_add(&slow, charge, 1, occupancy_of(charge->site));
        struct finding *finding = busy_finding_of(&low_occupancy, run, slow.charges,
                                                  !has_small_blocks(kernel->lead->site->occupancy));
        if (!finding)
            continue;
        describe(run, finding);
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule low_occupancy = {
    .name = "low-occupancy",
    .summary = "A kernel's blocks leave most of each SM's threads unused.",
    .why = "A multiprocessor (SM) hides the wait for memory by running other warps. Tiny blocks, "
           "many registers or much shared memory leave it few to choose from.",
    .fires = "A kernel of your own holds a fifth of a step, has more blocks than fit at once, and "
             "by the driver's count fills at most a third of an SM. That is a note. Blocks of at "
             "most 32 threads that fill at most half are a warning. The bound takes the time to "
             "fall as the occupancy rises.",
    .fix = "Use blocks of 128 to 256 threads, or fewer registers, or less shared memory.",
    .caveat = "A kernel that keeps large tiles in registers or shared memory is often fastest with "
              "few warps, and the real gain is usually far below the bound.",
    .blame = BLAME_USER,
    .find = find,
};
