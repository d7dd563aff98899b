#include "render/render.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/progress.h"
#include "base/text.h"

static const struct {
    const char *name;
    renderer *render;
} formats[] = {
    {"text", render_text},   {"markdown", render_markdown}, {"sarif", render_sarif},
    {"junit", render_junit}, {"github", render_github},     {"json", render_json},
    {"html", render_html},   {"folded", render_folded},
};

const char *renderer_names(void) {
    const char *names = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names = text_join(names, ", ", formats[i].name);
    return names;
}

renderer *renderer_named(const char *format) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].name, format ? format : "text") == 0)
            return formats[i].render;
    fail("unknown format '%s'; the formats are %s", format, renderer_names());
}

struct buffered_output {
    struct output out;
    char *text;
    size_t size;
};

struct output *output_begin(int destination) {
    struct buffered_output *buffer = NEW(struct buffered_output);
    buffer->out.file = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->out.file)
        fail("out of memory");
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    buffer->out.has_colour = isatty(destination) && !(no_colour && *no_colour) &&
                             !(terminal && strcmp(terminal, "dumb") == 0);
    return &buffer->out;
}

void output_finish(struct output *out, int destination, const char *path) {
    struct buffered_output *buffer = (struct buffered_output *)out;
    if (fclose(out->file) != 0)
        fail("out of memory");
    progress_clear();
    int file = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : destination;
    size_t done = 0;
    for (ssize_t wrote = 0; file >= 0 && done < buffer->size && (wrote >= 0 || errno == EINTR);) {
        wrote = write(file, buffer->text + done, buffer->size - done);
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    if (file < 0 || done < buffer->size || (path && close(file) != 0))
        fail("cannot write %s: %s", path ? path : "the report", strerror(errno));
    free(buffer->text);
}
