/* The report for a terminal, on one screen: the GPU's time, findings, tables and coverage. */
#include <stdlib.h>

#include "base/text.h"
#include "common/files.h"
#include "render/failure_phrases.h"
#include "render/gpu_phrases.h"
#include "render/rank_table.h"
#include "render/render.h"
#include "render/text_parts.h"

enum { SHOWN_RANKS = 8 };

static const struct text_limits one_screen = {.full_findings = 2,
                                              .brief_findings = 5,
                                              .notes = 2,
                                              .callers = 3,
                                              .idle_causes = 3,
                                              .failures = 3,
                                              .regions = 3,
                                              .lines = 3,
                                              .apis = 3,
                                              .kernels = 2,
                                              .timed_kernels = 3};
static const struct text_limits crowded = {.full_findings = 2,
                                           .brief_findings = 5,
                                           .notes = 2,
                                           .callers = 2,
                                           .idle_causes = 2,
                                           .failures = 2,
                                           .regions = 2,
                                           .lines = 2,
                                           .apis = 2,
                                           .kernels = 2,
                                           .timed_kernels = 2};
static const struct text_limits overcrowded = {.full_findings = 1,
                                               .brief_findings = 6,
                                               .notes = 2,
                                               .callers = 2,
                                               .idle_causes = 2,
                                               .failures = 2,
                                               .lines = 2,
                                               .apis = 2,
                                               .kernels = 2,
                                               .timed_kernels = 2};
static const struct text_limits clean_run = {.notes = 2,
                                             .idle_causes = 2,
                                             .failures = 3,
                                             .regions = 3,
                                             .lines = 3,
                                             .apis = 3,
                                             .timed_kernels = 3};
static const struct text_limits everything = {.full_findings = SIZE_MAX,
                                              .notes = SIZE_MAX,
                                              .callers = SIZE_MAX,
                                              .idle_causes = SIZE_MAX,
                                              .failures = SIZE_MAX,
                                              .regions = SIZE_MAX,
                                              .lines = SIZE_MAX,
                                              .apis = SIZE_MAX,
                                              .kernels = SIZE_MAX,
                                              .timed_kernels = SIZE_MAX};

static void put_gpu(struct output *out, const struct gpu_summary *gpu, size_t limit) {
    enum { AMOUNT_WIDTH = 11 };
    struct gpu_phrases phrases = phrase_gpu(gpu, phrase_line, limit);
    terminal_paragraph(out, STYLE_PLAIN, "  ", phrases.headline);
    FOR_EACH (idle, phrases.idle)
        terminal_paragraph(
            out, STYLE_BOLD,
            arena_format("%*s%s  ", AMOUNT_WIDTH - (int)text_width(idle.amount), "", idle.amount),
            idle.cause);
    FOR_EACH (remark, phrases.remarks)
        terminal_paragraph(out, STYLE_PLAIN, "  ", remark);
}

static void put_overview(struct output *out, const struct report *report,
                         const struct text_limits *limits) {
    bool has_failed = report->failures.count && !report->failures.items[0]->is_routine;
    terminal_put(out, report_is_clean(report) && !has_failed ? STYLE_GREEN : STYLE_BOLD,
                 phrase_outcome(report));
    terminal_line(out, STYLE_PLAIN, arena_format(" in %s", phrase_subject(report)));
    if (report->gpu)
        put_gpu(out, report->gpu, limits->idle_causes);
    if (phrase_steps(report, phrase_line))
        terminal_paragraph(out, STYLE_PLAIN, "  ", phrase_steps(report, phrase_line));
    terminal_line(out, STYLE_PLAIN, arena_format("  %s", phrase_totals(report)));
    if (phrase_no_gpu_time(report))
        terminal_paragraph(out, STYLE_PLAIN, "  ", phrase_no_gpu_time(report));
    if (report->is_simulated)
        terminal_line(out, STYLE_YELLOW, "  " SIMULATED_NOTICE);
}

static void put_details(struct output *out, const struct report *report) {
    FOR_EACH (process, report->run->processes)
        terminal_paragraph(out, STYLE_DIM, "process: ",
                           arena_format("%s, %s: %s", process_label(process),
                                        text_duration(process->wall_ns), process->command));
    FOR_EACH (module, report->coverage.modules)
        FOR_EACH (way, module.ways)
            terminal_paragraph(out, STYLE_DIM, "observed: ",
                               arena_format("%s by %s", path_basename(module.path), way));
}

static void put_verdict(struct output *out, const struct verdict *verdict) {
    string_list fixed = phrase_fixed(verdict->fixed);
    FOR_EACH (line, fixed)
        terminal_paragraph(out, STYLE_GREEN, "fixed: ", line);
    terminal_paragraph(out, verdict->status ? STYLE_RED : STYLE_GREEN, "gate: ", verdict->sentence);
}

static void put_notices(struct output *out, const struct report *report) {
    string_list blind_spots = phrase_blind_spots(&report->coverage, out->shows_all);
    FOR_EACH (line, blind_spots)
        terminal_paragraph(out, STYLE_YELLOW, "not observed: ", line);
    FOR_EACH (warning, report->coverage.warnings)
        terminal_paragraph(out, STYLE_YELLOW, "warning: ", warning);
    FOR_EACH (hint, report->coverage.hints)
        terminal_paragraph(out, STYLE_DIM, "info: ", hint);
    if (report->verdict)
        put_verdict(out, report->verdict);
}

/* There is no table to make room for, so more findings are shown. */
static void put_inspection(struct output *out, const struct report *report) {
    static const struct text_limits limits = {
        .full_findings = 10, .brief_findings = 20, .notes = 10};
    put_overview(out, report, &limits);
    text_put_findings(out, report, out->shows_all ? &everything : &limits);
    if (report->findings.count)
        terminal_blank_line(out);
    put_notices(out, report);
}

static void put_report(struct output *out, const struct report *report,
                       const struct text_limits *limits) {
    terminal_put(out, STYLE_BOLD, "cudaspy: ");
    if (report_is_of_files(report)) {
        put_inspection(out, report);
        return;
    }
    if (!report->run->processes.count) {
        terminal_line(out, STYLE_YELLOW, phrase_outcome(report));
        put_notices(out, report);
        return;
    }
    put_overview(out, report, limits);
    if (report->ranks.list.count && limits != &clean_run)
        terminal_blank_line(out);
    text_put_ranks(out, &report->ranks, out->shows_all ? SIZE_MAX : SHOWN_RANKS);
    text_put_findings(out, report, limits);
    if (limits != &clean_run)
        terminal_blank_line(out);
    string_list failures = phrase_failures(report->failures, phrase_line, limits->failures);
    FOR_EACH (line, failures)
        terminal_paragraph(out, STYLE_YELLOW, "failed: ", line);
    text_put_tables(out, report, limits);
    if (limits != &clean_run)
        terminal_blank_line(out);
    terminal_paragraph(out, STYLE_DIM, "observed: ", phrase_observed(report));
    if (out->shows_all)
        put_details(out, report);
    put_notices(out, report);
}

static bool fits_screen(struct output trial, const struct report *report,
                        const struct text_limits *limits) {
    enum { SCREEN_LINES = 56 };
    trial.file = NULL;
    put_report(&trial, report, limits);
    return trial.lines <= SCREEN_LINES;
}

void render_text(struct output *out, const struct report *report) {
    put_report(out, report,
               out->shows_all                           ? &everything
               : report_is_clean(report)                ? &clean_run
               : fits_screen(*out, report, &one_screen) ? &one_screen
               : fits_screen(*out, report, &crowded)    ? &crowded
                                                        : &overcrowded);
}
