#include "render/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/fail.h"
#include "base/progress.h"
#include "base/text.h"

struct buffered_output {
    struct output out;
    const char *path;
    int descriptor;
    char *text;
    size_t size;
    bool is_stream;
};

bool output_is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

struct output output_style_for(int descriptor) {
    enum { FEWEST_COLUMNS = 40 };
    if (!isatty(descriptor))
        return (struct output){0};
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    struct winsize size = {0};
    ioctl(descriptor, TIOCGWINSZ, &size);
    return (struct output){
        .has_colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0),
        .columns = size.ws_col && size.ws_col < FEWEST_COLUMNS ? FEWEST_COLUMNS : size.ws_col};
}

static _Noreturn void fail_to_write(const char *path) {
    fail("cannot write %s: %s", path ? path : "the report", strerror(errno));
}

void output_require_writable(const char *path) {
    if (access(path, W_OK) != 0 &&
        (errno != ENOENT || access(arena_format("%s.", text_folder(path)), W_OK | X_OK) != 0))
        fail_to_write(path);
}

struct output *output_begin_stream(const char *path, int descriptor) {
    struct buffered_output *buffer = NEW(struct buffered_output);
    buffer->path = output_is_standard(path) ? NULL : path;
    buffer->is_stream = true;
    buffer->out.file = buffer->path ? fopen(path, "we") : fdopen(dup(descriptor), "w");
    if (!buffer->out.file)
        fail_to_write(buffer->path);
    return &buffer->out;
}

struct output *output_begin(const char *path, int descriptor) {
    if (output_is_standard(path))
        return output_begin(NULL, STDOUT_FILENO);
    struct buffered_output *buffer = NEW(struct buffered_output);
    buffer->path = path;
    buffer->descriptor = descriptor;
    if (!path)
        buffer->out = output_style_for(descriptor);
    buffer->out.file = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->out.file)
        fail("out of memory");
    return &buffer->out;
}

void output_finish(struct output *out) {
    struct buffered_output *buffer = (struct buffered_output *)out;
    const char *path = buffer->path;
    bool has_failed = ferror(out->file);
    if (fclose(out->file) != 0 || has_failed)
        fail_to_write(path);
    progress_clear();
    if (buffer->is_stream)
        return;
    int file =
        path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : buffer->descriptor;
    size_t done = 0;
    for (ssize_t wrote = 0; file >= 0 && done < buffer->size && (wrote >= 0 || errno == EINTR);) {
        wrote = write(file, buffer->text + done, buffer->size - done);
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    if (file < 0 || done < buffer->size || (path && close(file) != 0))
        fail_to_write(path);
    free(buffer->text);
}
