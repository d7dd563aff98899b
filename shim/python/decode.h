/* Reads CPython's strings and line tables. */
#pragma once

#include <stddef.h>

#include <string.h>

#include "python/layout.h"

/* The contents of a str or a bytes object. */
struct python_array {
    const char *data;
    size_t length, width;
};

static inline struct python_array python_bytes(const struct python_layout *layout,
                                               const char *object) {
    object += layout->longer_header;
    struct python_array bytes = {.data = object + PYTHON_BYTES_DATA, .width = 1};
    memcpy(&bytes.length, object + PYTHON_OBJECT_LENGTH, sizeof bytes.length);
    return bytes;
}

static inline struct python_array python_string(const struct python_layout *layout,
                                                const char *object) {
    enum { KIND_SHIFT = 2, KIND_MASK = 7, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };
    uint16_t state;
    memcpy(&state, object + layout->longer_header + PYTHON_STRING_STATE, sizeof state);
    state >>= layout->string_state_shift;
    struct python_array points = {
        .data = object + (state & IS_ASCII ? layout->ascii_text : layout->compact_text),
        .width = state >> KIND_SHIFT & KIND_MASK};
    if (!(state & IS_COMPACT)) /* a subclass of str */
        memcpy(&points.data, object + layout->compact_text, sizeof points.data);
    if (points.data && points.width <= sizeof(uint32_t))
        memcpy(&points.length, object + layout->longer_header + PYTHON_OBJECT_LENGTH,
               sizeof points.length);
    return points;
}

/* Writes a str object as UTF-8, cut to fit. */
void python_decode_string(const struct python_layout *layout, const char *object, char *text,
                          size_t size);

/* The line of the instruction at a byte offset into the code. */
int python_decode_line(enum line_table_format format, const uint8_t *table, size_t size,
                       int first_line, long offset);
