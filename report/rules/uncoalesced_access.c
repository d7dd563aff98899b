#include "base/text.h"
#include "engine/kernel_finding.h"
#include "rules/rules.h"

static const char *advice_for(const struct flaw *flaw) {
    enum { LARGEST_STRUCT = 128 };
    if (flaw->doubt == DOUBT_STRIDE_MAY_BE_SMALL)
        return "if the stride is large where it matters, pack the data so that it is 1.";
    if (flaw->doubt == DOUBT_DIAGONAL)
        return "if this matters, store the diagonals as rows, or work on tiles in shared memory.";
    if (flaw->doubt == DOUBT_ALL_BYTES_USED && flaw->stride == 16)
        return "move the 16 bytes at once, as a float4 or in a struct with alignas(16).";
    return flaw->stride && flaw->stride <= LARGEST_STRUCT
               ? "let neighbouring threads touch neighbouring elements: keep each field in an "
                 "array of its own, or move whole structs as vectors through shared memory."
               : "let threadIdx.x run along the last index of the array: swap the axes, give a row "
                 "to a warp and not to a thread, or transpose a tile in shared memory.";
}

static void describe(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    static const char *const doubts[] = {
        [DOUBT_SMALL] = "; that is a small part of the kernel's work",
        [DOUBT_MILD] = "; that is a mild case",
        [DOUBT_STRIDE_MAY_BE_SMALL] = "; that holds unless the stride is small",
        [DOUBT_DIAGONAL] = "; that is hard to avoid along a diagonal",
        [DOUBT_ALL_BYTES_USED] = "; the bytes between are used too, which softens it"};
    finding->headline =
        arena_format("neighbouring threads of %s %s %s apart: %s%.2g times the sectors needed",
                     kernel, flaw->is_store ? "write" : "read",
                     flaw->stride ? text_amount(flaw->stride, "byte") : "a run-time stride",
                     flaw->stride ? "" : "up to ", (double)flaw->sectors / flaw->needed_sectors);
    finding->evidence = arena_format(
        "a warp touches %u sectors of 32 bytes for data that fits into %u%s%s", flaw->sectors,
        flaw->needed_sectors,
        flaw->assumed_block[0] ? arena_format(", if its block is %ux%u", flaw->assumed_block[0],
                                              flaw->assumed_block[1])
                               : "",
        flaw->doubt ? doubts[flaw->doubt] : "");
    finding->advice = advice_for(flaw);
}

/* How often a loop goes round is a guess, but other accesses come once in each thread. Even if each
 * of their sectors came from memory at a thirtieth of an H100's rate, they may be too few to show.
 */
static bool fits_time(const struct inspected_function *inspected, const struct flaw *flaw) {
    static const double SLOWEST_SECTOR_NS = 0.3, LEAST_SHARE = 0.1;
    double sectors = 0;
    FOR_EACH (placed, inspected->function->flaws)
        if (placed.flaw.kind == FLAW_STRIDE && !placed.flaw.is_in_loop)
            sectors += placed.flaw.sectors;
    return flaw->is_in_loop || !inspected->function->is_kernel ||
           sectors / LANES * SLOWEST_SECTOR_NS >= LEAST_SHARE * inspected_ns_per_thread(inspected);
}

static finding_list find(const struct analysed_run *run) {
    static const struct kernel_rule how = {&uncoalesced_access, 1U << FLAW_STRIDE, describe,
                                           fits_time};
    return kernel_rule_apply(&how, run);
}

const struct rule uncoalesced_access = {
    .name = "uncoalesced-access",
    .summary = "Neighbouring threads of a kernel touch global memory a stride apart.",
    .why =
        "Memory moves in sectors of 32 bytes, and a warp pays for each one that it touches. In the "
        "layout demo, an array of structs is written at 36% of an H100's bandwidth, and a struct "
        "of arrays at 99%.",
    .fires =
        "A warp touches at least three times the sectors that its data needs, or twice as many in "
        "a cache line for each thread, and the waste is a quarter of the kernel's estimated work. "
        "It is a note if the waste is less, if a stride from a parameter may be small, if a thread "
        "uses all of 16 bytes in a row, along a diagonal, and for cuRAND's states. Atomics are "
        "left out, and in a run so are accesses outside loops that cannot hold a tenth of the "
        "kernel's time.",
    .fix = "Keep each field in an array of its own, let threadIdx.x run along the last index, or "
           "pass tiles through shared memory.",
    .caveat = "An address that depends on loaded data is not judged. A size from a parameter is "
              "taken to be large. Caches soften strided loads more than strided stores.",
    .find = find,
};
