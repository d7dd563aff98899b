#include "render/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/fail.h"
#include "base/progress.h"

struct buffered_output {
    struct output out;
    const char *path;
    int descriptor;
    char *text;
    size_t size;
};

bool output_is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

bool output_has_colour(int descriptor) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(descriptor) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

struct output *output_begin(const char *path, int descriptor) {
    if (output_is_standard(path))
        return output_begin(NULL, STDOUT_FILENO);
    struct buffered_output *buffer = NEW(struct buffered_output);
    buffer->path = path;
    buffer->descriptor = descriptor;
    buffer->out.file = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->out.file)
        fail("out of memory");
    buffer->out.has_colour = !path && output_has_colour(descriptor);
    return &buffer->out;
}

void output_finish(struct output *out) {
    struct buffered_output *buffer = (struct buffered_output *)out;
    const char *path = buffer->path;
    if (fclose(out->file) != 0)
        fail("out of memory");
    progress_clear();
    int file =
        path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : buffer->descriptor;
    size_t done = 0;
    for (ssize_t wrote = 0; file >= 0 && done < buffer->size && (wrote >= 0 || errno == EINTR);) {
        wrote = write(file, buffer->text + done, buffer->size - done);
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    if (file < 0 || done < buffer->size || (path && close(file) != 0))
        fail("cannot write %s: %s", path ? path : "the report", strerror(errno));
    free(buffer->text);
}
