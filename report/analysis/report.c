#include "analysis/report.h"

#include "rules/judge.h"

static int most_launched_first(const void *left, const void *right) {
    const struct kernel_total *a = *(struct kernel_total *const *)left;
    const struct kernel_total *b = *(struct kernel_total *const *)right;
    return a->launches != b->launches ? ORDER(b->launches, a->launches) : strcmp(a->name, b->name);
}

void report_add_launches(struct report *report, struct index *by_name, const struct site *site) {
    const char *name = kernel_name(site->kernel, site->stack);
    struct kernel_total *total = index_get(by_name, hash_text(0, name));
    if (!total) {
        total = index_put(by_name, hash_text(0, name), NEW(struct kernel_total));
        *total = (struct kernel_total){.name = name, .least_blocks = UINT64_MAX};
        LIST_ADD(report->kernels, total);
    }
    total->launches += site->calls;
    total->total_ns += site->total_ns;
    if (site->amount_min < total->least_blocks)
        total->least_blocks = site->amount_min;
    if (site->amount_max >= total->most_blocks) {
        total->most_blocks = site->amount_max;
        total->shape = site->shape;
    }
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
    struct index by_name = {0};
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if (site->api->class == CLASS_LAUNCH)
                report_add_launches(report, &by_name, site);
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
