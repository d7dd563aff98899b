#include "symbols/brief_names.h"

#include <ctype.h>
#include <string.h>

#include "base/amounts.h"
#include "base/arena.h"
#include "base/text.h"
#include "symbols/names.h"

enum { SHORT_NAME = 40 };

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Each once, without scopes and without the parameters of the functions around a lambda. */
static string_list argument_words(const char *name) {
    static const char *const plumbing[] = {"lambda", "operator", "const", "unsigned", "array",
                                           "char",   "tuple",    "void",  "Params",   NULL};
    string_list words = {0};
    struct index seen = {0};
    int depth = 0;
    for (const char *at = strchr(name, '<'); at && *at;) {
        size_t length = word_length(at);
        const char *word = arena_copy(at, length);
        if (length && !depth && at[-1] != '#' && !starts_with(at + length, "::") &&
            !equals_any(word, plumbing) && index_add(&seen, hash_text(0, word)))
            LIST_ADD(words, word);
        depth += (*at == '(') - (*at == ')');
        at += length ? length : 1;
    }
    return words;
}

/* A library spells a kernel's variant out in one long name, whose first three parts are its family.
 * NULL for any other name. */
static const char *family_of(const char *name, string_list *variant) {
    enum { LONG_NAME = 60, FAMILY_PARTS = 3 };
    if (strlen(name) <= LONG_NAME || name[word_length(name)])
        return NULL;
    const char *family = NULL;
    struct index seen = {0};
    char *rest = arena_string(name), *part;
    for (size_t i = 0; (part = strsep(&rest, "_")); i++)
        if (i < FAMILY_PARTS)
            family = text_join(family, "_", part);
        else if (*part && index_add(&seen, hash_text(0, part)))
            LIST_ADD(*variant, part);
    return family;
}

static uint64_t *count_of(struct name_census *census, const char *function, const char *word) {
    return index_number(&census->counts, hash_text(hash_text(0, function), word));
}

void name_census_add(struct name_census *census, const char *name) {
    if (!index_add(&census->names, hash_text(0, name)))
        return;
    string_list words = argument_words(name);
    const char *family = family_of(name, &words),
               *function = family ? family : name_unqualified(name);
    ++*count_of(census, function, "");
    FOR_EACH (word, words)
        ++*count_of(census, function, word);
}

/* NULL unless some part of it differs from the rest of its family. */
static const char *brief_variant(struct name_census *census, const char *name) {
    string_list parts = {0};
    const char *family = family_of(name, &parts), *list = NULL;
    FOR_EACH (part, parts)
        if (*count_of(census, family, part) < *count_of(census, family, ""))
            list = text_join(list, "_", part);
    return list ? arena_format("%s…%s", family, list) : NULL;
}

const char *name_brief(struct name_census *census, const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *bare = arena_string(name);
    for (char *at; (at = strstr(bare, anonymous));)
        memmove(at, at + strlen(anonymous), strlen(at) - strlen(anonymous) + 1);
    if (strlen(bare) <= SHORT_NAME)
        return bare;
    const char *variant = brief_variant(census, name);
    if (variant)
        return variant;
    const char *function = name_unqualified(name), *lists[3] = {0};
    uint64_t instances = *count_of(census, function, "");
    string_list words = argument_words(name);
    /* Types and functions say more than numbers and flags, and what differs more than what does
     * not. */
    FOR_EACH (word, words) {
        bool is_name = !isdigit((unsigned char)*word) && strlen(word) > strlen("double");
        bool differs = *count_of(census, function, word) < instances;
        size_t rank = is_name && differs ? 0 : differs ? 1 : 2;
        if (is_name || differs)
            lists[rank] = text_join(lists[rank], ", ", word);
    }
    const char *list = lists[0] && lists[1]   ? text_join(lists[0], ", ", lists[1])
                       : lists[0]             ? lists[0]
                       : lists[2] && lists[1] ? text_join(lists[1], ", ", lists[2])
                       : lists[1]             ? lists[1]
                                              : lists[2];
    return list ? arena_format("%s<%s>", function, list) : function;
}

const char *name_fitted(const char *brief, size_t width) {
    enum { LEAST_FUNCTION = 12 };
    const char *arguments = strchr(brief, '<');
    size_t excess = less(text_width(brief), width);
    if (!excess || !arguments)
        return text_shorten(brief, width);
    const char *function = arena_copy(brief, (size_t)(arguments - brief));
    size_t room = less(text_width(function), excess);
    return text_shorten(
        arena_format("%s%s", text_shorten(function, room > LEAST_FUNCTION ? room : LEAST_FUNCTION),
                     arguments),
        width);
}
