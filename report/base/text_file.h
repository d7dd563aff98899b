/* Reads a file that a person may have saved from any editor. */
#pragma once

#include <stddef.h>

/* Its content as UTF-8, without a byte order mark. Ends the command if it is unreadable. */
char *text_file_read(const char *path);

/* The same, but returns NULL and sets `problem` instead. */
char *text_file_try_read(const char *path, const char **problem);

/* The same for bytes in memory. NULL if they are not text. */
char *text_file_decode(const char *bytes, size_t size);
