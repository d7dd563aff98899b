/* Markdown, for a job summary or a comment on a pull request. */
#include "base/text.h"
#include "frames/source.h"
#include "phrases/failures.h"
#include "phrases/finding.h"
#include "phrases/gpu.h"
#include "render/escape.h"
#include "render/renderer.h"
#include "symbols/names.h"
#include "tables/apis.h"
#include "tables/groupings.h"
#include "tables/memory.h"
#include "tables/overview.h"
#include "tables/ranks.h"

enum { MAX_FINDINGS = 20, MAX_ACCOUNT_ROWS = 8, MAX_ROWS = 10, MAX_CELL_WIDTH = 200 };
enum { MAX_RANKS = 32 };

static const char *plain(const char *text) {
    return escape(text, "\\`*_[]<>&|~$#@!", "\\%c");
}

static void put_table(FILE *file, const struct table *table) {
    const char *titles = "|", *rule = "|";
    FOR_EACH (column, table->columns) {
        if (column->style == COLUMN_BAR)
            continue;
        titles = arena_format("%s %s |", titles,
                              column_index ? column->title : table_first_title(table));
        rule = text_join(rule, "",
                         column->style == COLUMN_NUMBER || column->style == COLUMN_DETAIL ? "--:|"
                                                                                          : "---|");
    }
    if (table->rows.count)
        fprintf(file, "\n%s\n%s\n", titles, rule);
    FOR_EACH (cells, table->rows) {
        FOR_EACH (column, table->columns)
            if (column->style != COLUMN_BAR)
                fprintf(file, "| %s ",
                        cells[column_index].text
                            ? plain(text_shorten(cells[column_index].text, MAX_CELL_WIDTH))
                            : "");
        fputs("|\n", file);
    }
}

static void put_tables(FILE *file, table_list tables) {
    FOR_EACH (table, tables) {
        if (table->is_account)
            fprintf(file, "\n**%s** %s\n", table->title, plain(table->remark));
        else if (!table_index || table->title != tables.items[table_index - 1]->title)
            fprintf(file, "\n### %s\n", table->title);
        if (table->remark && !table->is_account)
            fprintf(file, "\n%s\n", plain(table->remark));
        put_table(file, table);
    }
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

void render_markdown(struct output *out, const struct report *report) {
    fprintf(out->file, "## cudaspy: %s\n\n", phrase_outcome(report));
    if (report->verdict)
        fprintf(out->file, "**Gate %s**\n\n", plain(report->verdict->sentence));
    if (report->gpu)
        fprintf(out->file, "%s\n\n",
                plain(phrase_steady_state(report->gpu, phrase_line_in_repository)));
    string_list remarks =
        phrase_overview_remarks(report, phrase_line_in_repository, out->shows_all);
    FOR_EACH (remark, remarks)
        fprintf(out->file, "%s\n\n", plain(remark));
    fprintf(out->file, "In %s, %s%s.\n", plain(phrase_subject(report)), phrase_totals(report),
            report->is_simulated ? " (simulated)" : "");
    table_list first = {0}, last = {0};
    struct view view = {&report->ledger, phrase_frame_in_repository, phrase_line_in_repository,
                        .limit = out->shows_all ? SIZE_MAX : MAX_ACCOUNT_ROWS};
    tables_add_overview(&first, &view, report->gpu);
    tables_add_host(&first, &view, report);
    tables_add_stalls(&first, &view, report);
    view.limit = out->shows_all ? SIZE_MAX : MAX_RANKS;
    tables_add_ranks(&first, &view, &report->ranks);
    put_tables(out->file, first);

    size_t shown = 0;
    FOR_EACH (finding, report->findings)
        if (out->shows_all || finding->fails_gate || shown < MAX_FINDINGS)
            put_finding(out->file, report, finding), shown++;
    if (shown < report->findings.count)
        fprintf(out->file, "\n%zu more; `--all` shows them.\n", report->findings.count - shown);
    view.limit = out->shows_all ? SIZE_MAX : MAX_ROWS;
    put_failures(out->file, report->failures, view.limit);
    tables_add_memory(&last, &view, report);
    tables_add_apis(&last, &view);
    tables_add_groupings(&last, &view);
    tables_add_graphs(&last, &view, out->shows_all);
    put_tables(out->file, last);
    fprintf(out->file, "\n### Coverage\n\n- %s\n", plain(phrase_observed(report)));
    string_list notices = phrase_notices(report);
    FOR_EACH (notice, notices)
        fprintf(out->file, "- %s\n", plain(notice));
}
