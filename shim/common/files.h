/* Small file chores without stdio or malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Formats into a buffer of PATH_MAX bytes. Fails with ENAMETOOLONG. */
bool path_format(char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a slash and the name. */
bool path_append(char *path, const char *name);

/* Puts the working directory before a relative name. */
bool path_absolute(char *path, const char *name);

const char *path_basename(const char *path);

/* Like mkdir -p. The path is as it was afterwards. */
bool folder_create(char *path);

/* Calls `visit` for each entry of an open folder whose name does not begin with a dot. */
void folder_visit(int folder, void (*visit)(int folder, const char *name, void *context),
                  void *context);

/* By system calls, since a sanitizer takes all threads to share one table of descriptors. */
int file_open(const char *path, int flags);
void file_close(int file);

/* Reads the start of a file and ends it with a NUL. Returns its length: 0 if it is unreadable. */
size_t file_read_start(const char *path, char *buffer, size_t size);
