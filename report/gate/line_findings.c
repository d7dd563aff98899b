#include "gate/line_findings.h"

#include "base/text.h"
#include "engine/fingerprint.h"
#include "engine/host_finding.h"
#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "frames/source.h"

/* For a call on a library's own thread, the user's latest line before it; or NULL. */
static const struct frame *line_before(const struct report *report, const struct site *site) {
    enum { MOST_CALLS_BETWEEN = 1000 };
    process_take_turn(site->process);
    const struct call *calls = site->process->calls.items;
    size_t last = site->process->calls.count;
    while (last && calls[last - 1].site != site)
        last--;
    for (size_t i = last; i-- && last - i < MOST_CALLS_BETWEEN;)
        if (trace_of(report->symbolizer, calls[i].site->stack)->user)
            return trace_of(report->symbolizer, calls[i].site->stack)->user;
    return NULL;
}

static struct finding *as_breach(struct finding *finding) {
    finding_price(finding, NATURE_BREACH, finding->gain);
    finding->fails_gate = true;
    return finding;
}

struct finding *line_finding(const struct report *report, const struct rule *rule,
                             site_list sites) {
    struct analysed_run run = report_analysed_run(report);
    return as_breach(
        site_finding_of(&(struct site_rule){.rule = rule, .cost = cost_is_elsewhere}, &run, sites));
}

struct finding *total_finding(const struct report *report, const struct rule *rule,
                              const struct total *total) {
    struct total like = {0};
    FOR_EACH (charge, total->charges)
        if (!charge->site->host == !total->lead->site->host)
            LIST_ADD(like.charges, charge);
    if (!total->lead->site->host)
        return line_finding(report, rule, idle_line_sites(&like));
    struct analysed_run run = report_analysed_run(report);
    return as_breach(host_finding_at(rule, &run, like.charges,
                                     total->costs[COST_HOST_NS] ? COST_HOST_NS : COST_USUAL_NS));
}

void line_findings_add(struct report *report, finding_list findings) {
    fingerprints_assign(report->symbolizer, findings);
    FOR_EACH (finding, findings) {
        const struct frame *before = finding->trace->user || !finding->primary
                                         ? NULL
                                         : line_before(report, finding->primary);
        if (before && before->file)
            finding->evidence = text_join(
                finding->evidence, "; ",
                arena_format(
                    "a library's own thread makes the call, after your last CUDA call from %s:%u",
                    source_short_path(before->file), before->line));
    }
    report->severity_counts[SEVERITY_ERROR] += findings.count;
    FOR_EACH (finding, report->findings)
        LIST_ADD(findings, finding);
    report->findings = findings;
}
