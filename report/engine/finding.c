#include "engine/finding.h"

const char *const severity_names[3] = {"note", "warning", "error"};

struct finding *finding_at(const struct rule *rule, const struct trace *trace,
                           const struct process *process, const char *extent) {
    struct finding *finding = NEW(struct finding);
    *finding = (struct finding){
        .rule = rule, .trace = trace, .process = process, .line_count = 1, .extent = extent};
    LIST_ADD(finding->processes, process);
    return finding;
}

static void claim(struct index *claimed, site_list sites) {
    FOR_EACH (site, sites) {
        index_add(claimed, hash_mix(0, (uintptr_t)site));
        FOR_EACH (next, site->follow_ups)
            index_add(claimed, hash_mix(0, (uintptr_t)next));
    }
}

site_list sites_unclaimed(site_list sites, finding_list findings) {
    struct index claimed = {0};
    FOR_EACH (finding, findings) {
        claim(&claimed, finding->sites);
        claim(&claimed, finding->suppressed_sites);
        claim(&claimed, finding->consequences);
    }
    site_list rest = {0};
    FOR_EACH (site, sites)
        if (!index_get(&claimed, hash_mix(0, (uintptr_t)site)))
            LIST_ADD(rest, site);
    return rest;
}
