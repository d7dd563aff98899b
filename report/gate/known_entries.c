#include "gate/known_entries.h"

#include "engine/site_cost.h"
#include "profile/site_groups.h"

static struct index flagged_sites(const struct report *report) {
    struct index flagged = {0};
    FOR_EACH (finding, report->findings) {
        FOR_EACH (site, finding->sites)
            index_add(&flagged, hash_mix(0, (uintptr_t)site));
        FOR_EACH (site, finding->consequences)
            index_add(&flagged, hash_mix(0, (uintptr_t)site));
    }
    return flagged;
}

/* Today's candidate may also hold calls that repeat only over all processes, and are in no finding.
 */
static site_list sites_taken(const struct known_rule *known, const struct report *report,
                             const struct baseline_entry *entry, const struct index *flagged) {
    struct analysed_run run = report_analysed_run(report);
    site_list selected = {0}, taken = {0};
    FOR_EACH (site, entry->candidate->sites)
        if (known->took(&run, site) &&
            (!entry->is_finding || index_get(flagged, hash_mix(0, (uintptr_t)site))))
            LIST_ADD(selected, site);
    site_groups by_process = sites_by_process(selected);
    FOR_EACH (sites, by_process)
        if (group_cost_of(&(struct site_rule){0}, *sites).repeats >= known->least_repeats)
            FOR_EACH (site, *sites)
                LIST_ADD(taken, site);
    return taken;
}

/* A narrower rule did not tell the calls of a backward pass apart by the line that began it. */
static uint64_t joining_key(const struct baseline_entry *entry) {
    const struct trace *trace = entry->candidate->trace;
    return hash_text(trace->own == trace ? (uintptr_t)entry
                                         : frame_hash(trace_location(trace->own)),
                     entry->rule);
}

baseline_entries entries_known_to(const struct baseline *old, const struct report *report,
                                  baseline_entries entries) {
    struct index flagged = flagged_sites(report), joined = {0};
    baseline_entries kept = {0};
    FOR_EACH (entry, entries) {
        const struct known_rule *known = baseline_rule(old, entry->candidate->rule);
        if (known && !known->took)
            LIST_ADD(kept, entry);
        site_list taken =
            known && known->took ? sites_taken(known, report, entry, &flagged) : (site_list){0};
        if (!taken.count)
            continue;
        struct baseline_entry *part = index_get(&joined, joining_key(entry));
        if (!part) {
            LIST_ADD(kept,
                     part = index_put(&joined, joining_key(entry),
                                      memcpy(NEW(struct baseline_entry), entry, sizeof *entry)));
            part->calls = 0, part->keys = (member_keys){0};
        }
        member_keys keys =
            finding_member_keys(&(struct finding){.rule = known->rule, .sites = taken});
        FOR_EACH (key, keys)
            LIST_ADD(part->keys, key);
        FOR_EACH (site, taken)
            part->calls += site->calls;
    }
    return kept;
}

member_keys finding_keys_known_to(const struct baseline *old, const struct finding *finding) {
    if (baseline_rule(old, finding->rule))
        return finding_member_keys(finding);
    member_keys keys = {0};
    for (size_t i = 0; finding->consequences.count && i < old->rules.count; i++) {
        member_keys more = finding_member_keys(
            &(struct finding){.rule = old->rules.items[i].rule, .sites = finding->consequences});
        FOR_EACH (key, more)
            LIST_ADD(keys, key);
    }
    return keys;
}
