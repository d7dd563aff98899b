#include "intercept/driver_text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/bus_guard.h"
#include "store/store.h"

/* The driver holds locks of its own meanwhile, so this takes none. It may print a line in pieces.
 */
static void keep(const char *text, size_t length) {
    static atomic_size_t used;
    size_t at = atomic_fetch_add(&used, length), room = DRIVER_TEXT_BYTES - 1;
    bus_guard_cover_thread();
    record_ref kept = store_header->driver_text;
    if (kept && at < room)
        memcpy(((struct string_record *)store_at(kept))->text + at, text,
               length < room - at ? length : room - at);
}

static bool is_kept(const FILE *stream) {
    return stream == stderr && store_header;
}

__attribute__((format(printf, 2, 0))) static int print_list(FILE *stream, const char *format,
                                                            va_list arguments) {
    if (is_kept(stream)) {
        int saved_errno = errno;
        char text[DRIVER_TEXT_BYTES];
        va_list copy;
        va_copy(copy, arguments);
        if (vsnprintf(text, sizeof text, format, copy) > 0)
            keep(text, strlen(text));
        va_end(copy);
        errno = saved_errno;
    }
    return vfprintf(stream, format, arguments);
}

__attribute__((format(printf, 2, 3))) static int print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = print_list(stream, format, arguments);
    va_end(arguments);
    return length;
}

static int put(const char *text, FILE *stream) {
    if (is_kept(stream))
        keep(text, strlen(text));
    return fputs(text, stream);
}

static size_t write_items(const void *items, size_t size, size_t count, FILE *stream) {
    if (is_kept(stream))
        keep(items, size * count);
    return fwrite(items, size, count, stream);
}

void *driver_text_replacement(const struct module *module, const char *name) {
    return !(module->flags & MODULE_DRIVER) ? NULL
           : strcmp(name, "fprintf") == 0   ? (void *)print
           : strcmp(name, "vfprintf") == 0  ? (void *)print_list
           : strcmp(name, "fputs") == 0     ? (void *)put
           : strcmp(name, "fwrite") == 0    ? (void *)write_items
                                            : NULL;
}
