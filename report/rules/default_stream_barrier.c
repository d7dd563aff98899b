#include "engine/site_cost.h"
#include "engine/site_rule.h"
#include "engine/wording.h"
#include "rules/rules.h"

enum { MIN_SEPARATIONS = 7 };

/* The work on one device since the host last waited. */
struct stretch {
    uint64_t before, after; /* sets of blocking streams, on either side of the latest legacy work */
    site_list legacy;       /* that work */
};

/* Legacy work between different streams orders them for no reason. Where the same stream comes on
 * both sides, the program may well mean it as a join. */
static void close_stretch(struct stretch *stretch, struct index *separations) {
    if (stretch->before && stretch->after && !(stretch->before & stretch->after)) {
        FOR_EACH (site, stretch->legacy)
            ++*index_number(separations, hash_mix(0, (uintptr_t)site));
    }
    stretch->before = stretch->after;
    stretch->after = stretch->legacy.count = 0;
}

static void count_separations(const struct process *process, struct index *separations) {
    struct stretch stretches[MAX_MODEL_DEVICES] = {0};
    process_take_turn(process);
    FOR_EACH (call, process->calls) {
        struct stretch *stretch = &stretches[call_device(&call)];
        if (!(call.flags & CALL_QUEUES_WORK)) {
            if (call_waits(&call) == WAITS_FOR_DEVICE) {
                close_stretch(stretch, separations);
                stretch->before = 0;
            }
        } else if (call_stream_kind(&call) == STREAM_BLOCKING) {
            stretch->after |= UINT64_C(1) << call.stream % 64;
        } else if (call_stream_kind(&call) == STREAM_LEGACY) {
            if (stretch->after)
                close_stretch(stretch, separations);
            LIST_ADD(stretch->legacy, call.site);
        }
    }
}

static site_list separating_sites(const struct analysed_run *run) {
    struct index separations = {0};
    FOR_EACH (process, run->run->processes)
        count_separations(process, &separations);
    site_list sites = {0};
    FOR_EACH (site, run->sites) {
        const uint64_t *count = index_get(&separations, hash_mix(0, (uintptr_t)site));
        if (count && *count >= MIN_SEPARATIONS)
            LIST_ADD(sites, site);
    }
    return sites;
}

static bool selects(const struct site *site) {
    return api_queues_work(site->api);
}

enum { OWN_STREAM = EDIT_NO_BARRIER | EDIT_NO_WAIT };

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &default_stream_barrier, .selects = selects, .cost = cost_is_elsewhere};
    struct analysed_run part = narrowed(run, separating_sites(run));
    finding_list candidates = site_rule_apply(&how, &part);
    if (run->ignores_time || !candidates.count)
        return candidates;
    /* Any one barrier that remains keeps the streams apart, so the lines share one gain. */
    struct gain joint =
        gain_of(run, (struct fix){.sites = part.sites, .edit = OWN_STREAM, .is_ideal = true});
    FOR_EACH (finding, candidates) {
        finding_price(finding, NATURE_ORDINARY, gain_part(joint, 1.0 / (double)candidates.count));
        finding->headline = arena_format(
            "%s on the legacy default stream, between work on other streams", wording_ran(finding));
        finding->evidence =
            candidates.count > 1
                ? arena_format("the streams take turns until all %s with such work are fixed",
                               text_amount(candidates.count, "line"))
                : "it waits for all those streams and they for it, so they take turns";
        finding->advice =
            "put it on the stream whose data it touches, with the Async form of a copy or "
            "fill. Where it must follow other streams, make it wait for their events.";
    }
    return candidates;
}

const struct rule default_stream_barrier = {
    .name = "default-stream-barrier",
    .summary = "Work on the legacy default stream makes other streams take turns.",
    .why =
        "Such work waits for every stream that was made without cudaStreamNonBlocking, and each of "
        "those then waits for it. One cudaMemset between pipelines is enough to stop all overlap.",
    .fires = "Legacy work repeatedly comes between the work of different blocking streams. It is "
             "an error if the replay gains 5% without the barrier, and otherwise a note. Work that "
             "has the same stream on both sides is taken for a join. The saving is an upper bound.",
    .fix = "Give the work a stream, or compile with --default-stream per-thread.",
    .caveat = "Code that relied on the barrier for its order needs events.",
    .blame = BLAME_USER,
    .is_note_when_cheap = true,
    .is_found_by_counts = true,
    .find = find,
};
