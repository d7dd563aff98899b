#include "render/text/top.h"

#include <time.h>

#include "base/text.h"
#include "phrases/gpu.h"
#include "phrases/memory.h"
#include "phrases/summary.h"
#include "render/text/table.h"
#include "render/text/terminal.h"
#include "symbols/names.h"
#include "tables/groupings.h"
#include "tables/overview.h"

enum { COMMAND_WIDTH = 38 };

static void put_title(struct output *out, const struct live_view *view) {
    const struct process *process = view->process;
    char clock[sizeof "00:00:00"];
    time_t now = time(NULL);
    strftime(clock, sizeof clock, "%T", localtime(&now));
    terminal_put(out, STYLE_BOLD, "cudaspy top: ");
    terminal_line(out, STYLE_PLAIN,
                  arena_format("%s, the last %s of %s: %s", clock, text_duration(view->window_ns),
                               process_label(process), phrase_command(process, COMMAND_WIDTH)));
    if (process->flags & PROFILE_SIMULATED)
        terminal_line(out, STYLE_YELLOW, "  " SIMULATED_NOTICE);
}

static const char *steps_text(const struct live_view *view) {
    const struct steps *steps = view->steps;
    if (!steps)
        return "No steps were found.";
    double rate = view->steps_per_second;
    const char *place = steps->region ? steps->region->name
                        : steps->loop ? phrase_line(steps->loop)
                                      : NULL;
    return arena_format(
        "%.*f steps a second%s%s.",
        rate >= 99.95 || !rate ? 0
        : rate >= 9.995        ? 1
                               : 2,
        rate, view->step_ns ? arena_format(", of %s each", text_duration(view->step_ns)) : "",
        place ? arena_format(" (%s)", place) : "");
}

void render_top(struct output *out, const struct live_view *view, size_t rows) {
    put_title(out, view);
    terminal_line(out, STYLE_BOLD, arena_format("  %s", steps_text(view)));
    if (view->why_no_gpu_time)
        terminal_line(out, STYLE_BOLD,
                      arena_format("  There is no GPU time: %s.", view->why_no_gpu_time));
    else if (!view->gpu)
        terminal_line(out, STYLE_BOLD, "  The GPU had no work.");
    string_list remarks = view->gpu ? phrase_gpu_remarks(view->gpu, false) : (string_list){0};
    FOR_EACH (remark, remarks)
        terminal_paragraph(out, STYLE_PLAIN, "  ", remark);
    FOR_EACH (space, view->process->spaces)
        terminal_line(out, STYLE_PLAIN, arena_format("  %s", phrase_memory_now(space)));
    if (!view->calls && view->latest)
        terminal_line(out, STYLE_YELLOW,
                      arena_format("  Idle or waiting: no CUDA call has returned for %s, since %s.",
                                   text_duration(view->quiet_ns),
                                   phrase_line(trace_location(view->latest))));
    table_list tables = {0};
    struct view how = {&view->ledger, phrase_frame, phrase_line, .limit = rows};
    tables_add_overview(&tables, &how, view->gpu);
    tables_add_groupings(&tables, &how);
    text_put_tables(out, tables);
}
