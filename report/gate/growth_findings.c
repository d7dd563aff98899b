#include "gate/growth_findings.h"

#include <math.h>

#include "base/text.h"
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

enum likeness { SAME_PLACE, SAME_NEIGHBOURS, SAME_FUNCTION, ANY_PLACE, LIKENESSES };

static uint64_t place_key(const struct line_place *place, enum likeness likeness) {
    if (likeness <= SAME_NEIGHBOURS && !*place->around)
        return hash_mix(likeness, (uintptr_t)place);
    uint64_t key = hash_text(likeness, likeness <= SAME_NEIGHBOURS ? place->around : "");
    return hash_text(key,
                     likeness == SAME_PLACE || likeness == SAME_FUNCTION ? place->function : "");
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
                        enum likeness likeness) {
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
    for (enum likeness likeness = SAME_PLACE; likeness < LIKENESSES; likeness++)
        pair_places(&suspects, &old, &now, likeness);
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
    double divisor = rounds ? rounds : 1;
    return arena_format("%s%s, up from %s", measure_text(measure, now / divisor),
                        rounds ? " a step" : "",
                        before ? measure_text(measure, before / divisor) : "none");
}

static void name_place(struct growth_findings *findings, const struct report *report,
                       struct change change, const struct suspect *suspect,
                       const struct line_place *place) {
    size_t measure = change.lines.now->measure;
    const char *amounts = growth_text(measure, suspect->now, suspect->before, change.rounds);
    site_list sites = unsuppressed_sites(place);
    FOR_EACH (site, sites)
        index_add(&findings->sites, hash_mix(0, (uintptr_t)site));
    uint64_t key = frame_hash(trace_location(place->calls.items[0]->trace));
    if (!index_add(&findings->by_line, hash_mix(key, measure)))
        return;
    struct finding *finding = index_get(&findings->by_line, key);
    if (finding) {
        finding->evidence = text_join(finding->evidence, "; ", arena_format("also %s", amounts));
        return;
    }
    finding = index_put(&findings->by_line, key, line_finding(report, &step_growth, sites));
    finding->headline = suspect->places.count > 1
                            ? arena_format("this line is one of %zu that together make %s",
                                           suspect->places.count, amounts)
                            : arena_format("this line makes %s", amounts);
    finding->baseline_state = suspect->before ? BASELINE_GROWN : BASELINE_NEW;
    finding->baseline_calls =
        (uint64_t)((double)finding->calls * suspect->before / suspect->now + 0.5);
    finding->advice =
        arena_format("%s If the change is meant, write the baseline anew.",
                     measure == COUNT_SYNC ? sync_advice(finding) : "undo the change here.");
    LIST_ADD(findings->list, finding);
}

/* Those that are new are named, and those with a tenth or more of the largest growth. */
void growth_findings_add(struct growth_findings *findings, const struct report *report,
                         struct change change) {
    suspect_list suspects = suspects_of(change);
    double most = 0;
    FOR_EACH (suspect, suspects)
        most = fmax(most, suspect->now - suspect->before);
    FOR_EACH (suspect, suspects)
        if (!suspect->before || 10 * (suspect->now - suspect->before) >= most)
            FOR_EACH (place, suspect->places)
                name_place(findings, report, change, suspect, place);
}
