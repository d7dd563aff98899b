#include "render/top.h"

#include <time.h>

#include "base/text.h"
#include "render/gpu_phrases.h"
#include "render/terminal.h"
#include "symbols/names.h"

enum { NAME_WIDTH = 76 };

static void put_row(struct output *out, enum style style, const char *first, const char *second,
                    const char *name) {
    const char *label = arena_format("%*s%s %*s%s  ", 10 - (int)text_width(first), "", first,
                                     10 - (int)text_width(second), "", second);
    if (out->columns && style == STYLE_PLAIN)
        terminal_paragraph(out, style, label, name);
    else
        terminal_line(out, style, arena_format("%s%s", label, name));
}

static void put_heading(struct output *out, const char *first, const char *second,
                        const char *name) {
    terminal_blank_line(out);
    put_row(out, STYLE_DIM, first, second, name);
}

static void put_title(struct output *out, const struct live_view *view) {
    const struct process *process = view->process;
    char clock[sizeof "00:00:00"];
    time_t now = time(NULL);
    strftime(clock, sizeof clock, "%T", localtime(&now));
    terminal_put(out, STYLE_BOLD, "cudaspy top: ");
    terminal_line(out, STYLE_PLAIN,
                  arena_format("%s, the last %s of %s: %s", clock, text_duration(view->window_ns),
                               process_label(process), phrase_command(process, NAME_WIDTH / 2)));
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

static const char *busy_text(const struct live_view *view) {
    const struct gpu_summary *gpu = view->gpu;
    if (view->why_no_gpu_time)
        return arena_format("There is no GPU time: %s.", view->why_no_gpu_time);
    if (!gpu)
        return "The GPU was busy for 0% of the time.";
    return arena_format(
        "%s was busy for %s of the time%s.%s",
        gpu->devices.count > 1 ? arena_format("On average, each of %zu GPUs", gpu->devices.count)
                               : "The GPU",
        text_share(1 - gpu_idle_share(gpu)),
        gpu->nccl_ns ? arena_format(", and for %s only in NCCL",
                                    text_share((double)gpu->nccl_ns / (double)gpu->window_ns))
                     : "",
        gpu->seems_shared ? " It seems shared." : "");
}

static void put_idle(struct output *out, const struct gpu_summary *gpu, size_t rows) {
    struct gpu_phrases phrases = phrase_gpu(gpu, phrase_line, rows);
    if (phrases.idle.count)
        put_heading(out, "GPU idle", "share", "cause");
    FOR_EACH (idle, phrases.idle)
        put_row(out, STYLE_PLAIN, idle.amount, text_share(idle.share), idle.cause);
}

static void put_lines(struct output *out, costly_line_list lines, size_t rows) {
    if (lines.count)
        put_heading(out, "in CUDA", "calls", "line");
    for (size_t i = 0; i < lines.count && i < rows; i++) {
        const struct costly_line *line = lines.items[i];
        put_row(out, STYLE_PLAIN, text_duration(line->total_ns), text_count(line->calls),
                arena_format("%s, mostly in %s", phrase_frame(trace_location(line->trace)),
                             line->api->name));
    }
}

static void put_work(struct output *out, kernel_total_list work, size_t rows) {
    if (work.count)
        put_heading(out, "GPU time", "launches", "kernel or other work");
    for (size_t i = 0; i < work.count && i < rows; i++) {
        const struct kernel_total *total = work.items[i];
        put_row(out, STYLE_PLAIN, total->gpu_samples ? text_duration(total->gpu_ns) : "-",
                text_count(total->launches),
                text_shorten(text_printable(name_abridged(total->name)), NAME_WIDTH));
    }
}

void render_top(struct output *out, const struct live_view *view, size_t rows) {
    put_title(out, view);
    terminal_line(out, STYLE_BOLD, arena_format("  %s", steps_text(view)));
    terminal_line(out, STYLE_BOLD, arena_format("  %s", busy_text(view)));
    if (!view->calls && view->latest)
        terminal_line(out, STYLE_YELLOW,
                      arena_format("  Idle or waiting: no CUDA call has returned for %s, since %s.",
                                   text_duration(view->quiet_ns),
                                   phrase_line(trace_location(view->latest))));
    if (view->gpu)
        put_idle(out, view->gpu, rows);
    put_lines(out, view->lines, rows);
    put_work(out, view->work, rows);
}
