#include "frames/source.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "common/files.h"
#include "common/nanoseconds.h"
#include "frames/repository.h"

enum { MAX_SOURCE_BYTES = 32 << 20 };

/* Bazel gives this as the compiler's folder, so that a build is the same everywhere. */
static const char BAZEL_FOLDER[] = "/proc/self/cwd";

static bool find_file(struct source *source, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    source->path = path_real(path);
    source->modified_ns = timespec_ns(status.st_mtim);
    source->bytes = (uint64_t)status.st_size;
    return true;
}

/* A relative name starts from the folder where the compiler or the program ran, which was not
 * recorded. That is most likely a folder above the binary, or one at or above this one. */
static void find_relative(struct source *source, const struct frame *frame) {
    const char *starts[] = {frame->is_python ? NULL : path_parent(frame->module), path_real(".")};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        for (const char *folder = starts[i]; folder; folder = path_parent(folder)) {
            if (find_file(source, arena_format("%s/%s", folder, source->name)))
                return;
            if (access(arena_format("%s/.git", folder), F_OK) == 0)
                break;
        }
    }
}

struct source *source_named(struct index *sources, const struct frame *frame) {
    const char *in_bazel = path_below(BAZEL_FOLDER, frame->file);
    const char *name = in_bazel ? in_bazel : frame->file;
    uint64_t key = hash_text(*name == '/' ? 0 : hash_text(0, frame->module), name);
    struct source *source = index_get(sources, key);
    if (source)
        return source;
    source = index_put(sources, key, NEW(struct source));
    source->name = path_normalised(name);
    if (*name == '/')
        find_file(source, name);
    else
        find_relative(source, frame);
    return source;
}

static void read_source(struct source *source) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *text = source->text ? arena_string(source->text) : arena_allocate(source->bytes + 1);
    if (!source->text)
        file_read_start(source->path, text, source->bytes + 1);
    text += starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    while (text) {
        LIST_ADD(source->lines, text);
        char *end = text + strcspn(text, "\r\n");
        text = *end ? end + 1 + starts_with(end, "\r\n") : NULL;
        *end = '\0';
    }
}

/* Python reads a file when it imports it, which may be at any time after the start. */
bool source_is_newer(const struct frame *frame, const struct process *process) {
    return frame->source && frame->source->path &&
           frame->source->modified_ns > (frame->is_python
                                             ? process->start_unix_ns - process->skipped_ns
                                             : frame->image->modified_ns);
}

struct source *source_of(const struct frame *frame, const struct process *process) {
    struct source *source = frame->source;
    if (!source || !(source->path || source->text) || !frame->line ||
        source->bytes > MAX_SOURCE_BYTES || source_is_newer(frame, process))
        return NULL;
    if (!source->lines.count)
        read_source(source);
    return frame->line <= source->lines.count ? source : NULL;
}

const char *source_line(const struct frame *frame, const struct process *process) {
    const struct source *source = source_of(frame, process);
    const char *line = source ? source->lines.items[frame->line - 1] : NULL;
    return line ? line + strspn(line, " \t") : NULL;
}

const char *source_short_path(const char *path) {
    char folder[PATH_MAX];
    const char *rest = path_below(getcwd(folder, sizeof folder), path);
    rest = rest ? rest : path_below(BAZEL_FOLDER, path);
    return rest ? rest : path;
}

const char *source_repository_path(const struct frame *frame) {
    const struct source *source = frame->line ? frame->source : NULL;
    const char *name = source ? source->name : path_normalised(frame->module);
    const char *real = source ? source->path : path_real(name);
    bool is_dependency = frame->origin != ORIGIN_USER;
    /* A link may lead into a repository from outside, or out of one. */
    const char *path = real ? repository_path(real, is_dependency) : NULL;
    path = path ? path : repository_path(name, is_dependency);
    return path ? path : source_short_path(name);
}

static const char *nearest_text(struct frame frame, const struct process *process, int direction) {
    enum { FARTHEST = 3, CHARACTERS = 40 };
    for (int distance = 0; distance < FARTHEST && frame.line; distance++) {
        frame.line += (uint32_t)direction;
        const char *text = source_line(&frame, process);
        if (text && *text)
            return text_shorten_characters(text_printable(text), CHARACTERS);
    }
    return "";
}

const char *source_around(const struct frame *frame, const struct process *process) {
    return source_line(frame, process)
               ? arena_format("%s ... %s", nearest_text(*frame, process, -1),
                              nearest_text(*frame, process, 1))
               : "";
}
