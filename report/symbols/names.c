#include "symbols/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"

/* From the C++ ABI; <cxxabi.h> is not C. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

/* The length of "operator<<" and the like at `text`, whose brackets open nothing; or 0. */
static size_t operator_length(const char *text) {
    size_t length = strlen("operator");
    if (!starts_with(text, "operator"))
        return 0;
    if (starts_with(text + length, "()") || starts_with(text + length, "[]"))
        return length + 2;
    size_t signs = strspn(text + length, "<>=-");
    return length + signs + (text[length + signs] == ' ');
}

/* The parameters are the last parentheses at the top level, and the return type is what precedes
 * the last space before them. Both may be absent. */
static const char *without_signature(const char *full) {
    size_t start = 0, candidate_start = 0, end = strlen(full);
    int depth = 0;
    for (size_t at = 0; full[at]; at++) {
        size_t skip = operator_length(full + at);
        if (skip) {
            at += skip - 1;
            continue;
        }
        if (!depth && full[at] == ' ' && !starts_with(full + at, " const"))
            candidate_start = at + 1;
        if (!depth && full[at] == '(' && !starts_with(full + at, "(anonymous namespace)")) {
            start = candidate_start;
            end = at;
        }
        depth += (strchr("<({[", full[at]) != NULL) - (depth && strchr(">)}]", full[at]) != NULL);
    }
    return arena_copy(full + start, end - start);
}

const char *name_from_symbol(const char *symbol) {
    /* GCC appends .cold, .isra.0 and so on; a version follows an @. */
    const char *bare = arena_copy(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *full = starts_with(bare, "_Z") ? __cxa_demangle(bare, NULL, NULL, NULL) : NULL;
    const char *name = full ? without_signature(full) : bare;
    free(full);
    return name;
}

const char *name_abridged(const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    if (name[0] == '<') /* Python's <module> */
        return name;
    char *abridged = arena_allocate(3 * strlen(name) + 1), *end = abridged;
    int depth = 0;
    while (*name) {
        size_t length = operator_length(name);
        if (starts_with(name, anonymous)) {
            name += strlen(anonymous);
        } else if (length) {
            end = depth ? end : mempcpy(end, name, length);
            name += length;
        } else if (*name == '<' || *name == '(') {
            end = depth++ || *name == '(' ? end : stpcpy(end, "<…>");
            name++;
        } else if (depth) {
            depth -= *name == '>' || *name == ')';
            name++;
        } else {
            *end++ = *name++;
        }
    }
    return abridged;
}

const char *name_unqualified(const char *name) {
    const char *last = name_abridged(name);
    for (const char *colons; (colons = strstr(last, "::"));)
        last = colons + 2;
    const char *arguments = strstr(last, "<…>");
    return arguments ? arena_copy(last, (size_t)(arguments - last)) : last;
}
