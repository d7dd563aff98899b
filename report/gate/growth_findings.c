#include "gate/growth_findings.h"

#include <math.h>

#include "base/text.h"
#include "frames/source.h"
#include "gate/line_findings.h"
#include "rules/sync_advice.h"

/* Places that cannot be told apart, and what the baseline had at their like. */
struct suspect {
    LIST(const struct line_place *) places;
    double before, now;
    bool is_in_baseline;
};

typedef LIST(struct suspect *) suspect_list;
typedef LIST(const struct line_place *) place_list;

/* From the best evidence to the weakest. */
enum { BY_FUNCTION = 1, BY_NEIGHBOURS = 2, BY_CALLER = 4 };
static const unsigned likenesses[] = {BY_FUNCTION | BY_NEIGHBOURS | BY_CALLER,
                                      BY_NEIGHBOURS | BY_CALLER,
                                      BY_FUNCTION | BY_NEIGHBOURS,
                                      BY_NEIGHBOURS,
                                      BY_FUNCTION | BY_CALLER,
                                      BY_FUNCTION,
                                      0};

static uint64_t place_key(const struct line_place *place, unsigned likeness) {
    if (likeness & BY_NEIGHBOURS && !*place->around)
        return hash_mix(likeness, (uintptr_t)place);
    uint64_t key = hash_text(likeness, likeness & BY_NEIGHBOURS ? place->around : "");
    return hash_text(hash_text(key, likeness & BY_FUNCTION ? place->function : ""),
                     likeness & BY_CALLER ? place->around_caller : "");
}

static site_list unsuppressed_sites(const struct line_place *place) {
    site_list sites = {0};
    FOR_EACH (call, place->calls)
        for (size_t i = 0; !call->is_suppressed && i < call->sites.count; i++)
            LIST_ADD(sites, call->sites.items[i]);
    return sites;
}

static double total_of(place_list places) {
    double total = 0;
    FOR_EACH (place, places)
        total += (double)place->total;
    return fmax(total, 1);
}

/* Moves the places that have a like on the other side into suspects. */
static void pair_places(suspect_list *suspects, place_list *old, place_list *now,
                        unsigned likeness) {
    struct index by_key = {0};
    place_list old_left = {0}, now_left = {0};
    FOR_EACH (place, *now)
        if (!index_get(&by_key, place_key(place, likeness)))
            index_put(&by_key, place_key(place, likeness), NEW(struct suspect));
    FOR_EACH (place, *old) {
        struct suspect *suspect = index_get(&by_key, place_key(place, likeness));
        if (!suspect) {
            LIST_ADD(old_left, place);
            continue;
        }
        if (!suspect->is_in_baseline)
            LIST_ADD(*suspects, suspect);
        suspect->is_in_baseline = true;
        suspect->before += (double)place->total;
    }
    FOR_EACH (place, *now) {
        struct suspect *suspect = index_get(&by_key, place_key(place, likeness));
        if (suspect->is_in_baseline)
            LIST_ADD(suspect->places, place);
        else
            LIST_ADD(now_left, place);
    }
    *old = old_left, *now = now_left;
}

/* The change's amounts are shared out among them. */
static suspect_list suspects_of(struct change change) {
    place_list old = {0}, now = {0};
    for (size_t i = 0; change.lines.old && i < change.lines.old->places.count; i++)
        LIST_ADD(old, change.lines.old->places.items[i]);
    FOR_EACH (place, change.lines.now->places)
        if (place->total && unsuppressed_sites(place).count)
            LIST_ADD(now, place);
    double old_scale = change.before / total_of(old), now_scale = change.now / total_of(now);
    suspect_list suspects = {0};
    for (size_t i = 0; i < COUNT_OF(likenesses); i++)
        pair_places(&suspects, &old, &now, likenesses[i]);
    FOR_EACH (place, now) {
        LIST_ADD(suspects, NEW(struct suspect));
        LIST_ADD(suspects.items[suspects.count - 1]->places, place);
    }
    FOR_EACH (suspect, suspects) {
        suspect->before *= old_scale;
        FOR_EACH (place, suspect->places)
            suspect->now += now_scale * (double)place->total;
    }
    return suspects;
}

const char *growth_text(size_t measure, double now, double before, double rounds) {
    static const double LEAST_SHOWN = 0.02; /* A rate has two decimals. */
    bool is_rate = rounds && now - before >= LEAST_SHOWN * rounds &&
                   (!before || before >= LEAST_SHOWN * rounds);
    if (is_rate)
        return arena_format("%s a step, up from %s", measure_text(measure, now / rounds),
                            before ? measure_text(measure, before / rounds) : "none");
    return arena_format(
        "%s%s, up from %s", measure_text(measure, round(now)),
        rounds ? arena_format(" in %s", text_amount((uint64_t)(rounds + 0.5), "step")) : "",
        before ? measure_text(measure, before < 1 ? before : round(before)) : "none");
}

/* The suspects at one of the user's lines. */
struct culprit {
    uint64_t key;
    place_list places;
    double before, now;
    size_t most_lines; /* that some suspect has, this one included */
    const struct suspect *latest;
};

static uint64_t line_key(const struct line_place *place) {
    return frame_hash(trace_location(place->calls.items[0]->trace));
}

static size_t lines_in(const struct suspect *suspect) {
    struct index lines = {0};
    FOR_EACH (place, suspect->places)
        index_add(&lines, line_key(place));
    return lines.map.count;
}

static bool lies_outside_its_loop(const struct census_call *call) {
    const struct loop_name *loop =
        call->loops.count ? call->loops.items[call->loops.count - 1]->name : NULL;
    return loop && strcmp(loop->function, call->line->function) != 0;
}

/* For a helper that the loop calls, or of whose callers only some are to blame; otherwise NULL. */
static const char *callers_text(struct change change, const struct culprit *culprit) {
    enum { NAMED_CALLERS = 3 };
    size_t all = 0;
    const char *list = NULL;
    FOR_EACH (place, change.lines.now->places)
        all += line_key(place) == culprit->key;
    bool is_helper = all > culprit->places.count ||
                     lies_outside_its_loop(culprit->places.items[0]->calls.items[0]);
    for (size_t i = 0; is_helper && i < culprit->places.count && i < NAMED_CALLERS; i++) {
        const struct frame *caller = culprit->places.items[i]->calls.items[0]->caller;
        if (caller && caller->file)
            list = text_join(list, ", ",
                             arena_format("%s:%u", source_short_path(caller->file), caller->line));
    }
    return list ? arena_format("these are its calls from %s", list) : NULL;
}

static void name_culprit(struct growth_findings *findings, const struct report *report,
                         struct change change, const struct culprit *culprit) {
    size_t measure = change.lines.now->measure;
    const char *amounts = growth_text(measure, culprit->now, culprit->before, change.rounds);
    site_list sites = {0};
    FOR_EACH (place, culprit->places) {
        site_list own = unsuppressed_sites(place);
        FOR_EACH (site, own) {
            LIST_ADD(sites, site);
            index_add(&findings->sites, hash_mix(0, (uintptr_t)site));
        }
    }
    if (!index_add(&findings->by_line, hash_mix(culprit->key, measure)))
        return;
    struct finding *finding = index_get(&findings->by_line, culprit->key);
    if (finding) {
        finding->evidence = text_join(finding->evidence, "; ", arena_format("also %s", amounts));
        return;
    }
    finding =
        index_put(&findings->by_line, culprit->key, line_finding(report, &step_growth, sites));
    finding->headline = culprit->most_lines > 1
                            ? arena_format("this line is one of %zu that together make %s",
                                           culprit->most_lines, amounts)
                            : arena_format("this line makes %s", amounts);
    finding->evidence = callers_text(change, culprit);
    finding->baseline_state = culprit->before ? BASELINE_GROWN : BASELINE_NEW;
    if (culprit->most_lines == 1 && measure != MEASURE_BYTES)
        finding->baseline_calls =
            (uint64_t)((double)finding->calls * culprit->before / culprit->now + 0.5);
    bool may_be_longer = change.lines.now->is_inner && culprit->before;
    finding->advice = arena_format(
        "%s If the change is meant, write the baseline anew%s.",
        measure == COUNT_SYNC ? sync_advice(finding) : "undo the change here.",
        may_be_longer
            ? ", with --step at this line's own loop if that may go round any number of times"
            : "");
    LIST_ADD(findings->list, finding);
}

/* Those that are new are named, and those with a tenth or more of the largest growth. */
void growth_findings_add(struct growth_findings *findings, const struct report *report,
                         struct change change) {
    suspect_list suspects = suspects_of(change);
    LIST(struct culprit *) culprits = {0};
    struct index by_line = {0};
    double most = 0;
    FOR_EACH (suspect, suspects)
        most = fmax(most, suspect->now - suspect->before);
    FOR_EACH (suspect, suspects) {
        if (suspect->before && 10 * (suspect->now - suspect->before) < most)
            continue;
        size_t lines = lines_in(suspect);
        FOR_EACH (place, suspect->places) {
            struct culprit *culprit = index_get(&by_line, line_key(place));
            if (!culprit)
                LIST_ADD(culprits,
                         culprit = index_put(&by_line, line_key(place), NEW(struct culprit)));
            culprit->key = line_key(place);
            LIST_ADD(culprit->places, place);
            if (culprit->latest != suspect)
                culprit->before += suspect->before, culprit->now += suspect->now;
            culprit->latest = suspect;
            culprit->most_lines = lines > culprit->most_lines ? lines : culprit->most_lines;
        }
    }
    FOR_EACH (culprit, culprits)
        name_culprit(findings, report, change, culprit);
}
