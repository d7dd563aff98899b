#include "engine/host_finding.h"
#include "engine/wording.h"
#include "frames/source.h"
#include "rules/rules.h"

static bool selects(const struct analysed_run *run, const struct site *site) {
    (void)run;
    return site->host->state == HOST_GC;
}

/* A collection comes wherever objects are made, so all lines are one cause. */
static finding_list find(const struct analysed_run *run) {
    finding_list findings = {0};
    struct finding *finding = host_finding_of(&gc_pause, run, host_charges_of(run, selects));
    if (!finding)
        return findings;
    finding->headline = "the GPU waits while Python collects garbage";
    const char *code = source_line(finding_location(finding), finding->process);
    bool is_asked_for = code && strstr(code, "gc.collect(");
    finding->evidence =
        arena_format("%s, and a full one visits every object that the program keeps",
                     is_asked_for ? "this line asks for collections"
                                  : "the objects made here set off collections");
    finding->advice = is_asked_for
                          ? "collect less often, or only the young objects with gc.collect(0)."
                          : "call gc.freeze() once the long-lived objects are built, or raise "
                            "gc.set_threshold(). Frozen objects in cycles are never freed.";
    LIST_ADD(findings, finding);
    return findings;
}

const struct rule gc_pause = {
    .name = "gc-pause",
    .summary = "The GPU waits while Python's collector holds up the thread that launches.",
    .why = "Making many lists, dicts or instances sets off collections. A full one takes time in "
           "proportion to all live objects, such as those of a large cache or data set.",
    .fires =
        "Samples of the host find the thread in the collector for 2% of the steady state while "
        "the GPU is idle. The line is that at which most of that time began. It depends on the "
        "machine, so it is a note to the gate.",
    .fix = "Call gc.freeze() after start-up, raise the thresholds, or keep data in arrays.",
    .caveat = "The saving is an upper bound, for no collections at all.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_HOST,
    .is_note_when_cheap = true,
    .find = find,
};
