#include "python/decode.h"

#include <string.h>

static size_t encode_utf8(uint32_t point, char *out) {
    /* Python keeps the undecodable bytes of a file name as these surrogates. */
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        out[0] = (char)point;
        return 1;
    }
    size_t size = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(0xff00U >> size | point);
    return size;
}

void python_decode_string(const struct python_layout *layout, const char *object, char *text,
                          size_t size) {
    struct python_array points = python_string(layout, object);
    size_t used = 0;
    for (size_t i = 0; i < points.length && used + 4 < size; i++) {
        uint32_t point = 0;
        memcpy(&point, points.data + i * points.width, points.width);
        used += encode_utf8(point, text + used);
    }
    text[used] = '\0';
}

/* Pairs of an offset step and a line step; the line changes after the offset has. */
static int line_from_lnotab(const uint8_t *at, const uint8_t *end, int line, long offset) {
    for (long reached = 0; at + 1 < end && (reached += at[0]) <= offset; at += 2)
        line += (int8_t)at[1];
    return line;
}

/* Pairs of a length and a line step; the step applies to that range. */
static int line_from_ranges(const uint8_t *at, const uint8_t *end, int line, long offset) {
    enum { NO_LINE = -128 };
    for (long reached = 0; at + 1 < end && reached <= offset; at += 2) {
        reached += at[0];
        line += (int8_t)at[1] == NO_LINE ? 0 : (int8_t)at[1];
    }
    return line;
}

static int read_signed_varint(const uint8_t *at, const uint8_t *end) {
    unsigned value = 0;
    for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
        value |= (*at & 63U) << shift;
        if (!(*at++ & 64))
            break;
    }
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* Only the first byte of an entry has its top bit set. It holds a kind and a length. */
static int line_from_locations(const uint8_t *at, const uint8_t *end, int line, long offset) {
    enum { ONE_LINE_FIRST = 10, ONE_LINE_LAST = 12, NO_COLUMNS = 13, LONG_FORM = 14 };
    for (long reached = 0; at < end && reached <= offset; at++) {
        if (!(*at & 0x80))
            continue;
        int kind = *at >> 3 & 15;
        reached += 2L * ((*at & 7) + 1);
        if (kind >= ONE_LINE_FIRST && kind <= ONE_LINE_LAST)
            line += kind - ONE_LINE_FIRST;
        else if (kind == NO_COLUMNS || kind == LONG_FORM)
            line += read_signed_varint(at + 1, end);
    }
    return line;
}

int python_decode_line(enum line_table_format format, const uint8_t *table, size_t size,
                       int first_line, long offset) {
    return format == LINES_LNOTAB   ? line_from_lnotab(table, table + size, first_line, offset)
           : format == LINES_RANGES ? line_from_ranges(table, table + size, first_line, offset)
                                    : line_from_locations(table, table + size, first_line, offset);
}
