/* Reads CPython's strings and line tables. */
#pragma once

#include <stddef.h>

#include "python/layout.h"

/* Writes a str object as UTF-8, cut to fit. */
void python_decode_string(const struct python_layout *layout, const char *object, char *text,
                          size_t size);

/* The line of the instruction at a byte offset into the code. */
int python_decode_line(enum line_table_format format, const uint8_t *table, size_t size,
                       int first_line, long offset);
