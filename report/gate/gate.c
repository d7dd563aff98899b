#include "gate/gate.h"

#include "base/fail.h"
#include "base/text.h"
#include "gate/compare.h"
#include "gate/line_findings.h"
#include "gate/slowdown.h"

static const char *why_unable_to_inspect(const struct inspection *inspection, bool allows_empty) {
    if (inspection->kernels && inspection->kernels == inspection->unjudged_kernels)
        return "no kernel could be inspected";
    return inspection->kernels || allows_empty ? NULL
                                               : "no kernel was found; --allow-empty accepts this";
}

const char *gate_why_unable(const struct report *report, bool allows_empty) {
    const struct run *run = report->run;
    if (report_is_of_files(report))
        return why_unable_to_inspect(report->inspection, allows_empty);
    if (run->lost_profiles)
        return "a profile was lost; is the output folder full, too small for it, or removed?";
    if (run->unreadable.count)
        return arena_format("%s could not be read", text_amount(run->unreadable.count, "profile"));
    if (run->is_still_running)
        return "the command has ended, but one of its CUDA processes is still running";
    if (run->dropped_calls)
        return arena_format("the records of %s were lost%s",
                            text_amount(run->dropped_calls, "call"),
                            run->flags & PROFILE_FULL ? " because a profile could not grow" : "");
    if (run->flags & PROFILE_OUT_OF_HOOKS)
        return "calls were lost, because the shim ran out of hooks";
    if (!report->calls && !allows_empty)
        return "no CUDA call was seen. Did the program skip its GPU work, or start it without "
               "LD_PRELOAD (sudo, a container, another host)? --allow-empty accepts this";
    return report->why_no_steps;
}

/* Where the counts per step speak for a process, what is found by time has no say. */
static bool is_left_to_steps(const struct gate *gate, const struct report *report,
                             const struct finding *finding, const struct total_growth *totals) {
    if (finding->primary && !finding->rule->is_found_by_counts &&
        index_get(&totals->judged_sites, hash_mix(0, (uintptr_t)finding->primary)))
        return true;
    bool has_steps = false;
    FOR_EACH (steps, report->steps.of_loop)
        FOR_EACH (process, finding->processes)
            has_steps |= steps->process == process;
    return gate->baseline && gate->baseline->has_steps && has_steps &&
           !finding->rule->is_found_by_counts;
}

static bool fails(const struct gate *gate, const struct report *report,
                  const struct finding *finding, const struct total_growth *totals) {
    if (gate->has_only_limits || is_left_to_steps(gate, report, finding, totals))
        return false;
    /* What a baseline cannot hold has no state, and cannot be new. */
    if (gate->baseline && finding->baseline_state <= BASELINE_KNOWN)
        return false;
    /* Whether a dependency's finding is a note depends on time, which a baseline leaves out. */
    enum severity severity = finding->gate_severity;
    if (gate->baseline && severity == SEVERITY_NOTE && !finding->kernel &&
        (!finding->rule->is_note_when_cheap || finding->rule->is_found_by_counts))
        severity = SEVERITY_WARNING;
    return severity >= gate->fail_on;
}

/* No format may show a note as the cause of a failure for "warning or above". */
static void raise_severity(struct report *report, struct finding *finding, enum severity severity) {
    report->severity_counts[finding->severity]--;
    report->severity_counts[severity]++;
    finding->severity = finding->gate_severity = severity;
}

static size_t move_failures_first(const struct gate *gate, struct report *report,
                                  const struct total_growth *totals) {
    finding_list failing = {0}, passing = {0};
    FOR_EACH (finding, report->findings) {
        finding->fails_gate = fails(gate, report, finding, totals);
        if (finding->fails_gate && finding->severity < gate->fail_on)
            raise_severity(report, finding, gate->fail_on);
        LIST_ADD(*(finding->fails_gate ? &failing : &passing), finding);
    }
    size_t count = failing.count;
    FOR_EACH (finding, passing)
        LIST_ADD(failing, finding);
    report->findings = failing;
    return count;
}

static const char *criterion_of(const struct gate *gate) {
    return arena_format(
        "%sof severity %s%s", gate->baseline ? "new or grown since the baseline, " : "",
        severity_names[gate->fail_on], gate->fail_on == SEVERITY_ERROR ? "" : " or above");
}

static bool has_products(struct nests nests) {
    FOR_EACH (nest, nests.of_loops)
        if (nest->products.count)
            return true;
    return nests.rest && nests.rest->products.count;
}

static const char *why_not_comparable(const struct report *report, const struct baseline *baseline,
                                      const struct comparison *comparison) {
    if (has_products(baseline->nests) && !run_has_all_products(report->run))
        return "the baseline holds matrix products, and this run's were not all recorded";
    FOR_EACH (steps, report->steps.of_loop)
        if (steps->region && steps->process->flags & PROFILE_LOST_REGION_ENTRIES)
            return "entries of the region that marks the steps may have been lost";
    FOR_EACH (process, report->run->processes)
        if (!run_steps_get(&report->steps, process) && process_has_unknown_python(process))
            return "this Python's frames cannot be read, so its lines and steps "
                   "are unknown; mark the step with a region named 'step'";
    return comparison->stale
               ? arena_format("%s has changed or gone since the run, so its findings cannot be "
                              "matched with the baseline",
                              comparison->stale->path)
           : comparison->totals.why_unable ? comparison->totals.why_unable
                                           : comparison->memory.why_unable;
}

/* What only one rank does is a larger part of a smaller job, so only a new line can fail then. */
static const char *why_ranks_differ(const struct baseline *baseline, const struct report *report,
                                    const struct total_growth *totals) {
    uint64_t ranks = run_rank_count(report->run);
    FOR_EACH (finding, totals->findings.list)
        if (finding->baseline_state == BASELINE_NEW)
            return NULL;
    return totals->summary && ranks && ranks < baseline->ranks
               ? arena_format(
                     "the baseline has %s and this run %s, which may be all that has changed",
                     text_amount(baseline->ranks, "rank"), text_count(ranks))
               : NULL;
}

static void say_what_is_unknown(const struct baseline *baseline, struct report *report) {
    struct index named = {0};
    if (baseline->caveat)
        LIST_ADD(report->coverage.hints, baseline->caveat);
    else if (!baseline->nests.knows_products && report->ledger.matmuls.list.count)
        LIST_ADD(
            report->coverage.hints,
            "the baseline does not know this program's matrix products, so they are not judged");
    if (!baseline->caveat && !baseline->memory && report->memory.spaces.count)
        LIST_ADD(report->coverage.hints,
                 "the baseline does not know this program's memory, so that is not judged");
    FOR_EACH (finding, report->findings)
        if (finding->baseline_state <= BASELINE_KNOWN && !baseline_rule(baseline, finding->rule) &&
            index_add(&named, hash_text(0, finding->rule->name)))
            LIST_ADD(report->coverage.hints,
                     arena_format("the baseline is older than the rule %s, which cannot fail until "
                                  "the baseline is written anew",
                                  finding->rule->name));
}

/* Outside the nests, a rule's own finding says all that there is to say about its line. */
static finding_list not_yet_failing(const struct report *report,
                                    const struct total_growth *totals) {
    struct index failing = {0};
    finding_list kept = {0};
    FOR_EACH (finding, report->findings)
        for (size_t i = 0; finding->fails_gate && i < finding->sites.count; i++)
            index_add(&failing, hash_mix(0, (uintptr_t)finding->sites.items[i]));
    FOR_EACH (finding, totals->findings.list) {
        uint64_t key = hash_mix(0, (uintptr_t)finding->primary);
        if (index_get(&totals->judged_sites, key) || !index_get(&failing, key))
            LIST_ADD(kept, finding);
    }
    return kept;
}

static const char *first_of(const char *one, const char *other) {
    return one ? one : other;
}

static const char *also(const char *list, const char *item) {
    return item ? text_join(list, "; ", item) : list;
}

void gate_apply(const struct gate *gate, struct report *report) {
    struct comparison comparison = {0};
    const char *why_unable = gate_why_unable(report, gate->allows_empty);
    if (gate->baseline) {
        comparison = compare_with_baseline(report, gate->baseline);
        why_unable = first_of(why_unable, why_not_comparable(report, gate->baseline, &comparison));
        why_unable =
            first_of(why_unable, why_ranks_differ(gate->baseline, report, &comparison.totals));
        say_what_is_unknown(gate->baseline, report);
    }
    struct slowdown slowdown =
        gate->judges_times && report->calls
            ? slowdown_of(report, gate->baseline, gate->most_slowdown_percent)
            : (struct slowdown){0};
    why_unable = first_of(why_unable, slowdown.why_unable);
    struct limit_outcome limits = limits_judge(gate->limits, report);
    size_t failures = move_failures_first(gate, report, &comparison.totals);
    line_findings_add(report, slowdown.findings);
    finding_list grown = not_yet_failing(report, &comparison.totals);
    FOR_EACH (finding, comparison.totals.products.findings)
        LIST_ADD(grown, finding);
    FOR_EACH (finding, comparison.memory.findings)
        LIST_ADD(grown, finding);
    line_findings_add(report, grown);
    line_findings_add(report, limits.findings);

    why_unable =
        first_of(why_unable, report->calls || !gate->allows_empty ? limits.why_unable : NULL);
    const char *causes[] = {
        limits.breaches,
        comparison.totals.summary,
        comparison.totals.products.summary,
        comparison.memory.summary,
        slowdown.why_failed,
        failures ? arena_format("%s %s", text_amount(failures, "finding"), criterion_of(gate))
                 : NULL};
    const char *why_failed = NULL;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        why_failed = also(why_failed, causes[i]);
    const char *why_passed =
        also(gate->limits.count ? arena_format("%s held", text_amount(gate->limits.count, "limit"))
                                : NULL,
             gate->has_only_limits ? NULL : arena_format("nothing %s", criterion_of(gate)));
    struct verdict *verdict = NEW(struct verdict);
    if (!why_unable && (report->calls || report_is_of_files(report)))
        verdict->fixed = comparison.fixed;
    verdict->status = why_unable ? EXIT_CANNOT_JUDGE : why_failed ? EXIT_GATE_FAILED : EXIT_PASSED;
    verdict->sentence = why_unable ? arena_format("cannot judge: %s", why_unable)
                        : why_failed
                            ? arena_format("failed: %s", why_failed)
                            : arena_format("passed: %s", also(why_passed, slowdown.why_passed));
    report->verdict = verdict;
}
