#include "symbols/source.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "symbols/image.h"

enum { MAX_SOURCE_BYTES = 32 << 20 };

static struct source *read_source(const char *path, size_t bytes) {
    char *text = arena_allocate(bytes + 1);
    file_read_start(path, text, bytes + 1);
    struct source *source = NEW(struct source);
    for (char *line; (line = strsep(&text, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        LIST_ADD(source->lines, line);
    }
    return source;
}

const struct source *source_of(const struct frame *frame, const struct process *process) {
    static struct index sources;
    struct stat status;
    if (!frame->file || !frame->line || stat(frame->file, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_BYTES)
        return NULL;
    uint64_t built_ns =
        frame->is_python ? process_end_unix_ns(process) : image_of(frame->binary)->modified_ns;
    if (timespec_ns(status.st_mtim) > built_ns)
        return NULL;
    uint64_t key = hash_text(0, frame->file);
    struct source *source = index_get(&sources, key);
    if (!source)
        source = index_put(&sources, key, read_source(frame->file, (size_t)status.st_size));
    return frame->line <= source->lines.count ? source : NULL;
}

const char *source_line(const struct frame *frame, const struct process *process) {
    const struct source *source = source_of(frame, process);
    const char *line = source ? source->lines.items[frame->line - 1] : NULL;
    return line ? line + strspn(line, " \t") : NULL;
}

const char *source_short_path(const char *path) {
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder) || !starts_with(path, folder) || path[strlen(folder)] != '/')
        return path;
    return path + strlen(folder) + 1;
}
