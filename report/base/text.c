#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/arena.h"
#include "common/files.h"

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool starts_with_any(const char *text, const char *const prefixes[]) {
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

bool contains_any(const char *text, const char *const parts[]) {
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

bool equals_any(const char *text, const char *const others[]) {
    while (*others && strcmp(text, *others) != 0)
        others++;
    return *others;
}

const char *text_count(uint64_t count) {
    const char *groups = "";
    for (; count >= 1000; count /= 1000)
        groups = arena_format(",%03" PRIu64 "%s", count % 1000, groups);
    return arena_format("%" PRIu64 "%s", count, groups);
}

const char *text_amount(uint64_t count, const char *singular) {
    const char *plural = ends_with(singular, "s") || ends_with(singular, "ch") ? "es" : "s";
    return arena_format("%s %s%s", text_count(count), singular, count == 1 ? "" : plural);
}

const char *text_duration(uint64_t ns) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return arena_format("%.*f %s", decimals, value, units[unit]);
}

const char *text_bytes(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return text_amount(bytes, "byte");
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    return arena_format(value < 100 ? "%.3g %s" : "%.0f %s", value, units[unit]);
}

const char *text_flops(double flops) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 0;
    for (; flops >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        flops /= 1000;
    return arena_format("%.3g %sFLOP", flops, prefixes[prefix]);
}

const char *text_share(double share) {
    return share < 0.001 ? "under 0.1%" : arena_format("%.*f%%", share < 0.0995, 100 * share);
}

const char *text_folder(const char *path) {
    return arena_copy(path, (size_t)(path_basename(path) - path));
}

const char *text_join(const char *list, const char *separator, const char *item) {
    return list ? arena_format("%s%s%s", list, separator, item) : item;
}

/* The size of the well-formed, harmless character at `text`, or 0. */
static size_t printable_size(const unsigned char *text) {
    static const uint32_t smallest[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    size_t size = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t point = size == 1 ? *text : *text & (0xffU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    bool is_invalid = (point >= 0xd800 && point <= 0xdfff) || point == 0xfffe || point == 0xffff ||
                      point > 0x10ffff;
    return point < smallest[size] || point == 0x7f || reorders || is_invalid ? 0 : size;
}

const char *text_printable(const char *text) {
    char *copy = NULL;
    for (size_t at = 0, size; text[at]; at += size ? size : 1) {
        size = printable_size((const unsigned char *)text + at);
        if (!size) {
            copy = copy ? copy : arena_string(text);
            copy[at] = text[at] == '\t' || text[at] == '\n' ? ' ' : '?';
        }
    }
    return copy ? copy : text;
}

/* Decodes one character, whatever the user's locale is, and returns its size. */
static size_t next_character(const char *text, size_t *columns) {
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    wchar_t character = 0;
    int size = mbtowc(&character, text, MB_LEN_MAX), width = wcwidth(character);
    uselocale(previous);
    *columns = size > 0 && width >= 0 ? (size_t)width : 1;
    return size > 0 ? (size_t)size : 1;
}

/* The size of the longest beginning that fits. `used` gets its columns, or its characters. */
static size_t fitting_size(const char *text, size_t room, bool counts_columns, size_t *used) {
    size_t size = 0;
    for (*used = 0; text[size];) {
        size_t columns, next = next_character(text + size, &columns);
        size_t needed = counts_columns ? columns : 1;
        if (needed > room - *used)
            break;
        *used += needed;
        size += next;
    }
    return size;
}

size_t text_width(const char *text) {
    size_t width;
    fitting_size(text, SIZE_MAX, true, &width);
    return width;
}

size_t text_fitting_size(const char *text, size_t width) {
    return fitting_size(text, width, true, &width);
}

static const char *shorten(const char *text, size_t room, bool counts_columns) {
    size_t used;
    if (!text[fitting_size(text, room, counts_columns, &used)])
        return text;
    return arena_format("%.*s…", (int)fitting_size(text, room - 1, counts_columns, &used), text);
}

const char *text_shorten(const char *text, size_t width) {
    return shorten(text, width, true);
}

const char *text_shorten_characters(const char *text, size_t count) {
    return shorten(text, count, false);
}

size_t text_distance(const char *left, const char *right) {
    size_t length = strlen(right), *row = NEW_ARRAY(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *left; left++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace =
                diagonal + (tolower((unsigned char)*left) != tolower((unsigned char)right[j - 1]));
            size_t skip = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < skip ? replace : skip;
        }
    }
    return row[length];
}
