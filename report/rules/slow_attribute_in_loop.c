#include "base/text.h"
#include "engine/site_rule.h"
#include "engine/wording.h"
#include "rules/attributes.h"
#include "rules/rules.h"

static bool selects(const struct site *site) {
    return site->api->class == CLASS_ATTRIBUTE && attribute_is_slow(site->attribute);
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    (void)run;
    struct index named = {0};
    const char *names = NULL;
    FOR_EACH (site, finding->sites)
        if (index_add(&named, hash_mix(0, site->attribute)))
            names = text_join(names, ", ", attribute_name(site->api, site->attribute));
    finding->headline = arena_format("%s %s", wording_ran(finding), wording_devices(finding));
    finding->evidence =
        arena_format("it asks for %s, which the driver does not keep at hand", names);
    finding->advice = arena_format("query %s once per device and keep the %s. A clock rate here is "
                                   "the peak rate, not the current one.",
                                   names, named.map.count == 1 ? "value" : "values");
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &slow_attribute_in_loop,
        .selects = selects,
        .repeats_across_stacks = true,
        .spreads = true,
        .has_saving = true,
        .edit = EDIT_REMOVED,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule slow_attribute_in_loop = {
    .name = "slow-attribute-in-loop",
    .summary = "One of the few slow device attributes is asked for again and again.",
    .why =
        "Most attributes take tens of nanoseconds. ClockRate, MemoryClockRate, KernelExecTimeout "
        "and, on some systems, SingleToDoublePrecisionPerfRatio are fetched from the device "
        "each time, through the runtime and the driver alike, in every CUDA version. A clock "
        "rate takes hundreds of microseconds.",
    .fires = "One of those four attributes is asked for repeatedly for one device. A batch of them "
             "in one helper is one finding.",
    .fix = "Query once per device and keep the value. If a helper fetches a batch of attributes, "
           "take the slow ones out of it.",
    .caveat = "A kept value does not follow later changes to the application clocks.",
    .blame = BLAME_FUNCTION,
    .is_found_by_counts = true,
    .find = find,
};
