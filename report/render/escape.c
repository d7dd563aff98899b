#include "render/escape.h"

#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"

enum { LONGEST_ESCAPE = 8 };

const char *escape(const char *text, const char *special, const char *format) {
    text = text_printable(text);
    char *escaped = arena_allocate(LONGEST_ESCAPE * strlen(text) + 1), *end = escaped;
    for (; *text; text++) {
        if (strchr(special, *text))
            end += snprintf(end, LONGEST_ESCAPE, format, (unsigned char)*text);
        else
            *end++ = *text;
    }
    return escaped;
}

const char *escape_xml(const char *text) {
    return escape(text, "<>&\"'", "&#%d;");
}
