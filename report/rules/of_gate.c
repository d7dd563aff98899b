/* The rules whose findings the gate makes. */
#include "engine/rule.h"
#include "rules/rules.h"

const struct rule limit_exceeded = {
    .name = "limit-exceeded",
    .summary = "A region or a step makes more calls of some kind than its limit allows.",
    .why =
        "A limit states what the code was written to do, such as no sync in a decoding step or no "
        "compilation after the warm-up.",
    .fires =
        "Any one entry of the region has more calls than --limit gives. There is a finding for "
        "each line that made them. It needs no timing, and cannot be suppressed.",
    .fix = "Remove the calls, move them out of the region, or raise the limit.",
    .caveat = "The lines together are over the limit, and some of them may be meant to be there.",
    .blame = BLAME_USER,
};

const struct rule slower_matmul = {
    .name = "slower-matmul",
    .summary =
        "A matrix product has a slower type than in the baseline, or has lost its alignment.",
    .why = "A lost autocast or a vocabulary with one more word makes a product several times "
           "slower, and changes no count of calls.",
    .fires =
        "At some line, products with a hundredth or more of all FLOPs are in a slower type "
        "than the baseline's there, or have a fixed size, stride or address that is no "
        "multiple of 16 bytes. Sizes that vary within the run do not count. It needs no timing.",
    .fix = "Restore the type or pad the size, or write the baseline anew if the change is meant.",
    .caveat = "A size that comes from the data, but is the same throughout a run, is taken to be "
              "fixed.",
    .blame = BLAME_USER,
};

const struct rule step_growth = {
    .name = "step-growth",
    .summary =
        "A step makes more calls, copies more bytes, does more FLOPs or holds more memory than "
        "in the baseline.",
    .why = "One more sync or a third more launches in each step can cost more than any single slow "
           "call, and no other rule need object to them.",
    .fires = "The total of a line in some loop is above what the baseline allows for a run of this "
             "length, or the peak of memory is. There is a finding for each line that is new or "
             "has grown. It needs no timing.",
    .fix = "Undo the change at that line, or write the baseline anew if it is meant.",
    .caveat = "A larger model or batch rightly needs more. A count that depends on the data may "
              "vary only as much as it did in the baseline's run.",
    .blame = BLAME_USER,
};

const struct rule step_slowdown = {
    .name = "step-slowdown",
    .summary = "A step takes longer than in the baseline.",
    .why = "A slower kernel or a pause on the host changes no count, so only a clock can see it.",
    .fires = "With --max-slowdown and a baseline that holds times, the usual step, its work on the "
             "GPU or its stalls have grown by more than is allowed. There is a finding for each "
             "line that has slowed much.",
    .fix = "Undo the change at that line, or write the baseline anew if it is meant.",
    .caveat = "Other load on the machine slows a step too, so this needs a machine that does one "
              "job at a time.",
    .blame = BLAME_USER,
};
