/* cudaspy top, which reads the profile of a running process again and again. */
#include "render/text/top.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/text.h"
#include "cli/analysis_options.h"
#include "cli/screen.h"
#include "cli/watched.h"
#include "common/nanoseconds.h"
#include "load/load.h"
#include "render/escape.h"
#include "render/text/terminal.h"
#include "symbols/kept_images.h"

struct top {
    struct watched watched;
    struct analysis_options options;
    uint64_t interval_ns;
    bool shows_arguments;
    struct kept_images images;
};

static size_t lines_of(struct output trial, const struct live_view *view, size_t rows) {
    trial.file = NULL;
    render_top(&trial, view, rows);
    return trial.lines;
}

static void put_view(struct top *top, struct output *out) {
    struct run *run = load_running(top->watched.path, top->watched.file);
    if (top->shows_arguments)
        run_show_arguments(run);
    struct symbolizer *symbolizer = NEW(struct symbolizer);
    symbolizer->ownership.claims = top->options.claims;
    kept_images_lend(&top->images, run, &symbolizer->images);
    struct live_view view = live_view_of(run, symbolizer, top->options.step, top->interval_ns);
    enum { PLAIN_ROWS = 5, MOST_ROWS = 10 };
    size_t rows = screen_lines() == SIZE_MAX ? PLAIN_ROWS : MOST_ROWS;
    while (rows > 1 && lines_of(*out, &view, rows) > screen_lines())
        rows--;
    render_top(out, &view, rows);
    const char *others = view.calls ? NULL : watched_other_writers(&top->watched);
    if (others)
        terminal_paragraph(out, STYLE_YELLOW, "  ",
                           arena_format("It started other processes that use CUDA: %s.", others));
    kept_images_note(&top->images, run, &symbolizer->images);
}

static void refresh(struct top *top) {
    struct arena_mark mark = arena_mark();
    char *text = NULL;
    size_t size = 0;
    struct output out = output_style_for(STDOUT_FILENO);
    if (!(out.file = open_memstream(&text, &size)))
        fail("out of memory");
    const char *awaited = watched_find(&top->watched);
    if (awaited)
        terminal_line(&out, STYLE_PLAIN, arena_format("cudaspy top: %s", awaited));
    else
        put_view(top, &out);
    fclose(out.file);
    screen_show(text);
    free(text);
    arena_release(mark);
    kept_images_open_noted(&top->images);
}

static uint64_t refreshes_from(const char *text) {
    uint64_t count = !text                              ? UINT64_MAX
                     : text[strspn(text, "0123456789")] ? 0
                                                        : strtoull(text, NULL, 10);
    if (!count)
        fail("--count needs a whole number above 0, and not '%s'", text);
    return count;
}

static void say_goodbye(const struct watched *watched, bool has_ended) {
    const char *path = text_printable(watched->path);
    if (strpbrk(path, " \"'\\$&;|<>()*?[]{}`!#"))
        path = arena_format("'%s'", escape(path, "'", "'\\%c'"));
    if (has_ended)
        printf("\npid %d has ended%s\n", watched->named,
               *path ? "." : ", and no profile of it was seen.");
    if (*path)
        printf("%sFor a full report: cudaspy report %s%s\n", has_ended ? "" : "\n",
               has_ended ? "" : "--last 30s ", path);
}

int verb_top(const struct options *options) {
    if (options->operands.count != 1)
        fail("top needs the pid of one process; see 'cudaspy top --help'");
    uint64_t refreshes = refreshes_from(options->count);
    const char *interval = options->interval ? options->interval : "1s";
    struct top top = {.interval_ns = options_duration_ns("--interval", interval),
                      .shows_arguments = options->shows_arguments,
                      .options = analysis_from_options(options, &(struct gate){0})};
    top.watched = watched_named(options->operands.items[0]);
    screen_open();
    bool has_ended;
    uint64_t due_ns;
    do {
        due_ns = clock_ns(CLOCK_MONOTONIC) + top.interval_ns;
        if (!(has_ended = watched_has_ended(&top.watched)))
            refresh(&top);
    } while (!has_ended && --refreshes && screen_wait(due_ns));
    say_goodbye(&top.watched, has_ended);
    return EXIT_PASSED;
}
