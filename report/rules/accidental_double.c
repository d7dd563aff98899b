#include "base/text.h"
#include "engine/kernel_finding.h"
#include "rules/rules.h"

static void describe(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    finding->headline = arena_format("%s promotes floats to double", kernel);
    finding->evidence = arena_format(
        "a float meets a double literal or function, and the result is rounded again%s",
        flaw->doubt == DOUBT_SMALL ? "; that is a small part of the kernel's work"
        : flaw->doubt              ? "; the kernel has other doubles, so it may be meant"
                                   : "");
    finding->advice =
        "write 0.5f for 0.5, and call the float version of a function, such as powf().";
}

static finding_list find(const struct analysed_run *run) {
    static const struct kernel_rule how = {&accidental_double, 1U << FLAW_DOUBLE,
                                           .describe = describe};
    return kernel_rule_apply(&how, run);
}

const struct rule accidental_double = {
    .name = "accidental-double",
    .summary = "A double literal or function promotes a kernel's float arithmetic to double.",
    .why =
        "In C and C++, x * 0.1 is computed in double even if x is a float. That adds two "
        "conversions, and most GPUs outside data centres run doubles at 1/32 or 1/64 of the rate "
        "of floats. Even on an H100, one such literal made a compute-bound loop 7.2 times slower.",
    .fires =
        "A float is converted, meets a double literal or math function and no other double, and "
        "is rounded to a float or an integer. It is a note if that is rare within the kernel.",
    .fix = "Add f to the literal, cast constants such as M_PI to float, and call powf() for pow().",
    .caveat = "The float result may differ in its last bits. A sum that is kept in a double, and "
              "arithmetic on double data, are left alone.",
    .find = find,
};
