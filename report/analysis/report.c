#include "analysis/report.h"

#include "rules/judge.h"

static int most_launched_first(const void *left, const void *right) {
    const struct kernel_total *a = *(struct kernel_total *const *)left;
    const struct kernel_total *b = *(struct kernel_total *const *)right;
    return a->launches != b->launches ? ORDER(b->launches, a->launches) : strcmp(a->name, b->name);
}

struct report *report_of(struct run *run, struct suppressions *suppressions) {
    struct report *report = NEW(struct report);
    report->run = run;
    report->is_simulated = run->flags & PROFILE_SIMULATED;
    report->span_ns = processes_span_ns(run->processes.items, run->processes.count);
    FOR_EACH (api, run->apis) {
        report->calls += api->calls;
        report->total_ns += api->total_ns;
    }
    report->kernels = kernel_totals_of(run);
    LIST_SORT(report->kernels, most_launched_first);

    report->suppressions = suppressions ? suppressions : NEW(struct suppressions);
    report->findings = judge_findings(run, report->suppressions);
    FOR_EACH (finding, report->findings)
        report->severity_counts[finding->severity]++;
    report->coverage = coverage_of(run, report->findings);
    string_list notices = suppressions_notices(report->suppressions);
    FOR_EACH (notice, notices)
        LIST_ADD(report->coverage.hints, notice);
    return report;
}
