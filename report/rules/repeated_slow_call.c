#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "rules/attributes.h"
#include "rules/rules.h"

enum {
    SLOW_NS = 20 * 1000,
    NEVER_SLOW_NS = SLOW_NS / 40, /* No load makes such a call slow, so baselines can omit it. */
};

static bool selects(const struct site *site) {
    enum api_class class = site->api->class;
    bool has_same_arguments = class == CLASS_ATTRIBUTE || 2 * site->same_arguments >= site->calls;
    return (class == CLASS_OTHER || class == CLASS_ATTRIBUTE) && has_same_arguments &&
           site_median_ns(site) >= NEVER_SLOW_NS;
}

static bool has_timing(const struct site *site, uint64_t gap_ns) {
    (void)gap_ns;
    return site_median_ns(site) >= SLOW_NS;
}

static uint64_t repeats(const struct site *site) {
    return site->api->class == CLASS_ATTRIBUTE ? site_calls_beyond_needed(site)
                                               : site->same_arguments;
}

/* Any call may turn out to wait for the GPU. */
static struct cost cost(const struct site *site, uint64_t typical_ns) {
    return (struct cost){.ns = site_steady_ns(site, typical_ns),
                         .hides_waiting = 2 * site->behind_work > site->calls};
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    (void)run;
    finding->headline = arena_format("%s with the same arguments", wording_ran(finding));
    if (finding->api->class == CLASS_ATTRIBUTE)
        finding->evidence = arena_format("it asks for %s",
                                         attribute_name(finding->api, finding->primary->attribute));
    finding->advice =
        arena_format("call %s once, outside the loop, and keep any result. Check first "
                     "that nothing in the loop changes or undoes it.",
                     finding->api->name);
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &repeated_slow_call,
        .selects = selects,
        .has_timing = has_timing,
        .repeats = repeats,
        .cost = cost,
        .has_saving = true,
        .edit = EDIT_REMOVED,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule repeated_slow_call = {
    .name = "repeated-slow-call",
    .summary = "Some other call repeats with the same arguments, and was measured to be slow.",
    .why = "What a call costs depends on the driver, the device and who else uses it. This rule "
           "catches the costly calls that no other rule knows by name.",
    .fires = "A call that is not a launch, copy, sync, poll or allocation mostly repeats its last "
             "arguments, and its median is 20 µs or more. It is a note unless it is costly enough "
             "to be an error.",
    .fix = "Make the call once, outside the loop, and keep any result.",
    .caveat = "Something else in the loop may change the answer or undo the effect.",
    .is_note_when_cheap = true,
    .find = find,
};
