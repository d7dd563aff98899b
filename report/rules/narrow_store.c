#include "base/text.h"
#include "engine/kernel_finding.h"
#include "rules/rules.h"

static void describe(struct finding *finding, const struct flaw *flaw, const char *kernel) {
    finding->headline =
        arena_format("each thread of %s stores only %s", kernel, text_amount(flaw->bytes, "byte"));
    finding->evidence = "the time then follows the number of blocks, and not the number of bytes";
    finding->advice = "give each thread 16 bytes or more, as one vector or in a grid-stride loop.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct kernel_rule how = {&narrow_store, 1U << FLAW_NARROW_STORE,
                                           .describe = describe};
    return kernel_rule_apply(&how, run);
}

const struct rule narrow_store = {
    .name = "narrow-store",
    .summary = "Each thread of a kernel makes one store of one or two bytes, and ends.",
    .why =
        "Blocks start at a limited rate. In the store_width demo, one byte for each thread reaches "
        "13% of an H100's bandwidth, and 32 single bytes for each thread reach all of it.",
    .fires = "A short kernel has one store, outside any loop, and moves at most 8 bytes for each "
             "thread. It is always a note.",
    .fix = "Let each thread store a vector, or several elements in a grid-stride loop.",
    .caveat = "It does not matter for a small array.",
    .is_note_when_cheap = true,
    .find = find,
};
