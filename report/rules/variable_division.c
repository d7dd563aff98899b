#include "base/text.h"
#include "engine/kernel_finding.h"
#include "rules/rules.h"

static void describe(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    finding->headline = arena_format("%s divides integers by a run-time value%s", kernel,
                                     flaw->is_in_loop ? " in a loop" : " several times");
    finding->evidence = arena_format(
        "about %s divisions for each word of memory, at some 20 instructions each%s",
        flaw->divisions_per_access < 10 ? arena_format("%.2g", flaw->divisions_per_access)
                                        : text_count((uint64_t)flaw->divisions_per_access),
        flaw->doubt == DOUBT_SMALL ? "; that is a small part of the kernel's work" : "");
    finding->advice =
        flaw->doubt == DOUBT_DIVISOR_CHANGES
            ? "the divisor changes in the loop, so only an algorithm with fewer divisions helps."
            : "make the divisor a template parameter, or work out its reciprocal once and "
              "multiply. For coordinates, take them from a grid of two or three dimensions.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct kernel_rule how = {&variable_division, 1U << FLAW_DIVISION,
                                           .describe = describe};
    return kernel_rule_apply(&how, run);
}

const struct rule variable_division = {
    .name = "variable-division",
    .summary = "A kernel spends its time on integer division or remainder by a run-time value.",
    .why = "The GPU has no instruction for it. In the modulo demo, a compute-bound kernel on an "
           "H100 takes 1.56 times as long with a variable divisor as with a constant, and 2.04 "
           "times if it is signed. A reciprocal brings that down to 1.09 and 1.12.",
    .fires = "Counting the rounds of its loops, a thread makes at least three such divisions, and "
             "three for every two words of memory that it moves. A quotient with its remainder "
             "counts once. It is a note if they are under a fifth of the kernel's estimated work, "
             "or if the divisor changes in the loop.",
    .fix = "Make the divisor a constant, or compute a reciprocal on the host and multiply by it, "
           "as kernels/reciprocal.h does.",
    .caveat =
        "A division beside each access to memory is free, because the kernel waits for memory.",
    .find = find,
};
