#include "engine/assertion.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "common/files.h"
#include "symbols/names.h"

/* The form is "FILE:LINE: FUNCTION: block: […], thread: […] Assertion `TEST` failed." */
struct assertion assertion_in(const char *text) {
    const char *block = strstr(text, ": block: ["), *start = block;
    const char *test = block ? strstr(block, "Assertion `") : NULL;
    if (!test)
        return (struct assertion){0};
    while (start > text && start[-1] != '\n')
        start--;
    const char *colon = start;
    while (colon < block && !(*colon == ':' && isdigit((unsigned char)colon[1])))
        colon++;
    char *rest = NULL;
    unsigned long line = strtoul(colon + 1, &rest, 10);
    test += strlen("Assertion `");
    return (struct assertion){arena_copy(start, (size_t)(colon - start)),
                              rest < block ? arena_copy(rest + 1, (size_t)(block - rest - 1)) : "",
                              arena_copy(test, strcspn(test, "`\n")), line};
}

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(word)]))
            return true;
    return false;
}

static const char *letters_of(const char *text, size_t length) {
    char *letters = arena_copy(text, length), *end = letters;
    for (const char *at = letters; *at; at++)
        if (isalpha((unsigned char)*at))
            *end++ = (char)tolower((unsigned char)*at);
    *end = '\0';
    return letters;
}

bool assertion_names(struct assertion assertion, const char *kernel) {
    return assertion.test && has_word(assertion.function, name_unqualified(kernel));
}

bool assertion_suggests(struct assertion assertion, const char *kernel) {
    if (!assertion.test)
        return false;
    const char *file = path_basename(assertion.file), *suffix = strstr(file, "Kernel");
    const char *stem = letters_of(file, suffix ? (size_t)(suffix - file) : strcspn(file, "."));
    return *stem && strstr(letters_of(kernel, strlen(kernel)), stem);
}
