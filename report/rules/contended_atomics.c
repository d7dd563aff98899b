#include "base/text.h"
#include "engine/kernel_finding.h"
#include "rules/rules.h"

static void describe(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    finding->headline = arena_format(
        "the threads of %s make atomic updates of the same %s", kernel,
        flaw->addresses > 1 ? arena_format("%u addresses", flaw->addresses) : "address");
    finding->evidence = flaw->doubt ? "that is a small part of the kernel's work"
                                    : "the memory takes these updates one after the other, unless "
                                      "a test on the data keeps most threads from them";
    finding->advice = "add up within the block first, with __shfl_down_sync() or cub::BlockReduce, "
                      "and let one thread of each block make the atomic. A sum of floats then "
                      "rounds differently.";
}

/* One address takes an atomic in about a cycle at best. A kernel that is quicker than that makes
 * few, as under a condition that seldom holds. */
static bool fits_time(const struct inspected_function *inspected, const struct flaw *flaw) {
    static const double QUICKEST_ATOMIC_NS = 0.25;
    return inspected_ns_per_thread(inspected) * flaw->addresses >= QUICKEST_ATOMIC_NS;
}

static finding_list find(const struct analysed_run *run) {
    static const struct kernel_rule how = {&contended_atomics, 1U << FLAW_CONTENTION, describe,
                                           fits_time};
    return kernel_rule_apply(&how, run);
}

const struct rule contended_atomics = {
    .name = "contended-atomics",
    .summary = "Every thread of a kernel adds to the same few addresses in global memory.",
    .why = "Atomics on one address are done one at a time, so a million threads take a millisecond "
           "or more, whatever else they do.",
    .fires =
        "Most threads of a warp make an atomic on at most four addresses, which depend neither "
        "on the block nor on loaded data. It is a warning in a run whose GPU time is long "
        "enough for that many, and a note where there is no time. Atomics on a single integer are "
        "left out, since the assembler joins those of a warp.",
    .fix = "Reduce within the warp and the block, and make one atomic for each block.",
    .caveat = "A histogram whose data falls into few bins is as slow, and is not found. An atomic "
              "that few threads reach, in a kernel that is long for other reasons, is harmless.",
    .find = find,
};
