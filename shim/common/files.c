#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool path_format(char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length >= 0 && length < PATH_MAX;
}

bool path_append(char *path, const char *name) {
    size_t length = strlen(path);
    return (size_t)snprintf(path + length, PATH_MAX - length, "/%s", name) < PATH_MAX - length;
}

bool path_absolute(char *path, const char *name) {
    if (name[0] == '/' || !getcwd(path, PATH_MAX))
        return path_format(path, "%s", name);
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return path_append(path, name);
}

const char *path_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool folder_create(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

void folder_visit(int folder, void (*visit)(int, const char *, void *), void *context) {
    _Alignas(struct dirent64) char entries[512];
    lseek(folder, 0, SEEK_SET);
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (entry->d_name[0] != '.')
                visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
}

int file_open(const char *path, int flags) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

void file_close(int file) {
    if (file >= 0)
        syscall(SYS_close, file);
}

size_t file_read_start(const char *path, char *buffer, size_t size) {
    size_t length = 0;
    int file = file_open(path, O_RDONLY);
    if (file >= 0) {
        for (ssize_t got; (got = syscall(SYS_read, file, buffer + length, size - 1 - length)) > 0;)
            length += (size_t)got;
        file_close(file);
    }
    buffer[length] = '\0';
    return length;
}
