#include "base/text.h"
#include "engine/kernel_finding.h"
#include "rules/rules.h"

static void describe_array(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    finding->headline =
        arena_format("%s indexes an array at run time, which puts it in local memory", kernel);
    finding->evidence =
        arena_format("each thread keeps %s there%s", text_amount(flaw->bytes, "byte"),
                     flaw->doubt == DOUBT_MAY_BE_REMOVED ? ", unless the assembler does without it"
                     : flaw->doubt ? "; using it is a small part of the kernel's work"
                                   : "");
    finding->advice = "index it only with constants: unroll its loops, and choose an element by "
                      "comparing in such a loop. Put a large array in shared memory. `nvcc -Xptxas "
                      "-v` shows whether the stack is gone.";
}

static void describe(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    if (flaw->kind == FLAW_LOCAL_ARRAY) {
        describe_array(finding, flaw, kernel);
        return;
    }
    bool is_spill = flaw->kind == FLAW_SPILLS && flaw->doubt != DOUBT_CALLS;
    finding->headline = arena_format(is_spill ? "%s spills %s of registers to local memory"
                                              : "%s keeps %s for each thread in local memory",
                                     kernel, text_amount(flaw->bytes, "byte"));
    finding->evidence = arena_format(
        "it has %u registers%s%s", flaw->registers,
        flaw->architecture ? arena_format(" on sm_%u", flaw->architecture) : "",
        is_spill ? ""
        : flaw->kind == FLAW_STACK
            ? "; without its PTX, spills cannot be told from an array indexed at run time"
            : "; the functions that it calls may need that as their stack");
    finding->advice = arena_format(
        "%sloosen __launch_bounds__ or -maxrregcount, unroll less, or split the kernel. `nvcc "
        "-Xptxas -v` shows the effect.",
        flaw->kind == FLAW_STACK ? "index arrays only with constants. Against spills, " : "");
}

static finding_list find(const struct analysed_run *run) {
    static const struct kernel_rule how = {
        &local_memory, 1U << FLAW_LOCAL_ARRAY | 1U << FLAW_SPILLS | 1U << FLAW_STACK,
        .describe = describe};
    return kernel_rule_apply(&how, run);
}

const struct rule local_memory = {
    .name = "local-memory",
    .summary = "A kernel spills registers, or indexes an array of its own at run time.",
    .why = "Registers cannot be indexed, and are limited. What does not fit goes to local memory, "
           "which is as far away as global memory, behind the same caches. On an H100, a "
           "compute-bound kernel that picked from such an array took 28 times as long as one that "
           "did not.",
    .fires = "The PTX indexes a local array with a run-time value, or the machine code has a stack "
             "beyond such arrays. It is a note if the array is under a tenth of the kernel's "
             "estimated work, or the stack is under 64 bytes or may be for calls.",
    .fix = "Unroll the loops over the array, and choose an element by comparisons. Against spills, "
           "loosen __launch_bounds__ or -maxrregcount, or keep fewer values alive.",
    .caveat =
        "Some algorithms need a stack, and a few spills can be the price of more resident "
        "warps. The arguments of printf() and the rare path of sinf() are left out, except in "
        "code without PTX.",
    .find = find,
};
