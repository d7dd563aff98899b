/* Markdown, for a job summary or a comment on a pull request. */
#include "base/text.h"
#include "frames/source.h"
#include "render/escape.h"
#include "render/failure_phrases.h"
#include "render/finding_phrases.h"
#include "render/gpu_phrases.h"
#include "render/graph_tables.h"
#include "render/rank_table.h"
#include "render/region_tables.h"
#include "render/render.h"
#include "render/work_rows.h"
#include "symbols/names.h"

enum { MAX_FINDINGS = 20, MAX_IDLE_CAUSES = 5, MAX_ROWS = 10, MAX_NAME_WIDTH = 100 };
enum { MAX_RANKS = 32 };

static const char *plain(const char *text) {
    return escape(text, "\\`*_[]<>&|~$#@!", "\\%c");
}

static void put_gpu(FILE *file, const struct gpu_summary *gpu, size_t limit) {
    struct gpu_phrases phrases = phrase_gpu(gpu, phrase_line_in_repository, limit);
    fprintf(file, "%s\n\n", plain(phrases.headline));
    FOR_EACH (idle, phrases.idle)
        fprintf(file, "- **%s** %s\n%s", idle.amount, plain(idle.cause),
                idle_index + 1 == phrases.idle.count ? "\n" : "");
    FOR_EACH (remark, phrases.remarks)
        fprintf(file, "%s\n\n", plain(remark));
}

static void put_finding(FILE *file, const struct report *report, const struct finding *finding) {
    string_list lines = phrase_finding(report, finding);
    fprintf(file, "\n### %s: `%s`\n\n**%s**\n\n", severity_names[finding->severity],
            finding->rule->name, plain(lines.items[0]));
    const struct frame *at = finding_location(finding);
    const char *code = source_line(at, finding->process);
    if (code) /* Indented, since the line itself could close a fence. */
        fprintf(file, "    %u | %s\n\n", at->line, text_printable(code));
    for (size_t i = 1; i < lines.count; i++)
        fprintf(file, "- %s\n", plain(lines.items[i]));
}

static void put_failures(FILE *file, failure_list failures, size_t limit) {
    string_list lines = phrase_failures(failures, phrase_line_in_repository, limit);
    if (lines.count)
        fputs("\n### Failed calls\n\n", file);
    FOR_EACH (line, lines)
        fprintf(file, "- %s\n", plain(line));
}

static void put_lines(FILE *file, costly_line_list lines, size_t limit) {
    if (lines.count)
        fputs("\n### Lines with the most time in CUDA calls\n\n"
              "| line | calls | total | mostly in |\n|---|--:|--:|---|\n",
              file);
    for (size_t i = 0; i < lines.count && i < limit; i++) {
        const struct costly_line *line = lines.items[i];
        fprintf(file, "| %s | %s | %s | %s |\n",
                plain(phrase_frame_in_repository(trace_location(line->trace))),
                text_count(line->calls), text_duration(line->total_ns), plain(line->api->name));
    }
}

static void put_gpu_work(FILE *file, const struct report *report, size_t limit) {
    struct work_rows work = work_rows_of(report->kernels, report->other_work);
    if (!work.has_gpu_time)
        return;
    fputs("\n### GPU work\n\n| work | launches | GPU time | grid | block | from |\n"
          "|---|--:|--:|--:|--:|---|\n",
          file);
    for (size_t i = 0; i < work.rows.count && i < limit; i++) {
        const struct kernel_total *row = work.rows.items[i];
        const char *name = text_printable(name_abridged(row->name));
        fprintf(file, "| %s | %s | %s | %s | %s | %s |\n",
                plain(text_shorten(name, MAX_NAME_WIDTH)), text_count(row->launches),
                work_row_gpu_time(row), work_row_grid(row), work_row_block(row),
                plain(work_row_origin(report->symbolizer, row, phrase_line_in_repository)));
    }
}

static void put_apis(FILE *file, api_total_list apis, size_t limit) {
    fputs("\n### Costliest APIs\n\n| API | calls | total | median | p99 | max |\n"
          "|---|--:|--:|--:|--:|--:|\n",
          file);
    for (size_t i = 0; i < apis.count && i < limit && apis.items[i]->timed_calls; i++) {
        const struct api_total *api = apis.items[i];
        fprintf(file, "| %s | %s | %s | %s | %s | %s |\n", plain(api->api->name),
                text_count(api->calls), text_duration(api->total_ns),
                text_duration(distribution_quantile(api->latencies, 0.5)),
                text_duration(distribution_quantile(api->latencies, 0.99)),
                text_duration(api->max_ns));
    }
}

void render_markdown(struct output *out, const struct report *report) {
    fprintf(out->file, "## cudaspy: %s\n\n", phrase_outcome(report));
    if (report->verdict)
        fprintf(out->file, "**Gate %s**\n\n", plain(report->verdict->sentence));
    if (report->gpu)
        put_gpu(out->file, report->gpu, out->shows_all ? SIZE_MAX : MAX_IDLE_CAUSES);
    if (phrase_steps(report, phrase_line_in_repository))
        fprintf(out->file, "%s\n\n", plain(phrase_steps(report, phrase_line_in_repository)));
    fprintf(out->file, "In %s, %s%s.\n", plain(phrase_subject(report)), phrase_totals(report),
            report->is_simulated ? " (simulated)" : "");
    markdown_put_ranks(out->file, &report->ranks, out->shows_all ? SIZE_MAX : MAX_RANKS, plain);
    size_t shown = 0;
    FOR_EACH (finding, report->findings)
        if (out->shows_all || finding->fails_gate || shown < MAX_FINDINGS)
            put_finding(out->file, report, finding), shown++;
    if (shown < report->findings.count)
        fprintf(out->file, "\n%zu more; `--all` shows them.\n", report->findings.count - shown);
    size_t rows = out->shows_all ? SIZE_MAX : MAX_ROWS;
    put_failures(out->file, report->failures, rows);
    markdown_put_regions(out->file, report->regions, rows, plain);
    put_lines(out->file, report->lines, rows);
    if (report->calls)
        put_apis(out->file, apis_with_start_apart(report->run, report->cuda_start), rows);
    put_gpu_work(out->file, report, rows);
    markdown_put_graphs(out->file, report->graphs, rows, plain);
    fprintf(out->file, "\n### Coverage\n\n- %s\n", plain(phrase_observed(report)));
    string_list notices = phrase_notices(report);
    FOR_EACH (notice, notices)
        fprintf(out->file, "- %s\n", plain(notice));
}
