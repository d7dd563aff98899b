#include "analysis/idle_findings.h"

static uint64_t line_key(const struct idle_findings *findings, enum idle_cause cause,
                         const struct site *site) {
    return hash_mix(cause, trace_line_hash(trace_of(findings->symbolizer, site->stack)));
}

static void claim(struct index *index, uint64_t key, size_t number) {
    uint64_t *known = index_number(index, key);
    *known = *known ? *known : number;
}

static void claim_sites(struct idle_findings *findings, site_list sites, size_t number) {
    FOR_EACH (site, sites) {
        claim(&findings->by_site, hash_mix(0, (uintptr_t)site), number);
        FOR_EACH (next, site->follow_ups)
            claim(&findings->by_site, hash_mix(0, (uintptr_t)next), number);
    }
}

struct idle_findings idle_findings_of(const struct report *report) {
    struct idle_findings findings = {.symbolizer = report->symbolizer};
    FOR_EACH (finding, report->findings) {
        size_t number = finding_index + 1;
        for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            FOR_EACH (site, finding->sites)
                if (finding->rule->idle_causes >> cause & 1)
                    claim(&findings.by_line, line_key(&findings, cause, site), number);
        /* These two blame the time before a call, and its kernel. The call itself is sound. */
        if ((finding->rule == &gpu_starved && !finding_is_sampled(finding)) ||
            finding->rule == &underfilled_grid)
            continue;
        claim_sites(&findings, finding->sites, number);
        claim_sites(&findings, finding->consequences, number);
    }
    return findings;
}

static size_t number_at(const struct index *index, uint64_t key) {
    const uint64_t *number = index_get(index, key);
    return number ? *number : 0;
}

size_t finding_of_site(const struct idle_findings *findings, const struct site *site) {
    return number_at(&findings->by_site, hash_mix(0, (uintptr_t)site));
}

size_t finding_of_idle(const struct idle_findings *findings, enum idle_cause cause,
                       const struct site *site) {
    size_t own = cause == IDLE_HOST ? 0 : finding_of_site(findings, site);
    return own ? own : number_at(&findings->by_line, line_key(findings, cause, site));
}
