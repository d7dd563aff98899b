#include "symbols/names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "symbols/rust_names.h"

/* From the C++ ABI; <cxxabi.h> is not C. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

/* The length of "operator<<" and the like at `text`, whose brackets open nothing; or 0. */
static size_t operator_length(const char *text) {
    size_t length = strlen("operator");
    if (!starts_with(text, "operator"))
        return 0;
    if (starts_with(text + length, "()") || starts_with(text + length, "[]"))
        return length + 2;
    size_t signs = strspn(text + length, "<");
    signs += strspn(text + length + signs, ">=-"); /* Any later < opens template arguments. */
    return length + signs + (text[length + signs] == ' ');
}

/* The demangler leaves out the return type of a function that encloses a name. So the function is
 * given one, and that is cut off again along with the parameters. NULL unless it is C++. */
static const char *demangled_function(const char *symbol) {
    char *full = __cxa_demangle(arena_format("_ZZ%sE1x", symbol + strlen("_Z")), NULL, NULL, NULL);
    if (!full)
        return NULL;
    char *name = arena_copy(full, strlen(full) - strlen("::x")), *end = strrchr(name, ')');
    free(full);
    if (end && !strstr(end, "::")) {
        for (int depth = 1; depth && end > name;)
            end--, depth += (*end == ')') - (*end == '(');
        *end = '\0';
    }
    return name;
}

const char *name_without_hash(const char *name) {
    if (fnmatch("_cgo_+([0-9a-f])_C@(func|2func|macro)_*", name, FNM_EXTMATCH) == 0)
        return strchr(name + strlen("_cgo_"), '_');
    if (fnmatch("_cgoexp_+([0-9a-f])_*", name, FNM_EXTMATCH) == 0)
        return arena_format("_cgoexp%s", strchr(name + strlen("_cgoexp_"), '_'));
    /* nvcc puts what has internal linkage into a namespace that is named after the build. */
    const char *colons = starts_with(name, "_INTERNAL_") ? strstr(name, "::") : NULL;
    return colons ? colons + strlen("::") : name;
}

bool name_is_mangled(const char *symbol) {
    return starts_with(symbol, "_Z") || rust_name(symbol);
}

bool name_holds_hash(const char *name) {
    return (strlen(name) == strlen("h0123456789abcdef") &&
            fnmatch("h+([0-9a-f])", name, FNM_EXTMATCH) == 0) ||
           (starts_with(name, "_ZN") && strchr(name, '$')) || rust_name(name) ||
           name_without_hash(name) != name;
}

const char *name_from_symbol(const char *symbol) {
    const char *rust = rust_name(symbol);
    if (rust)
        return rust;
    /* Compilers append .cold, .isra.0, .llvm.123 and so on; a version follows an @. */
    const char *bare = arena_copy(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    const char *name = starts_with(bare, "_Z") ? demangled_function(bare) : NULL;
    return name_without_hash(name ? name : bare);
}

const char *name_abridged(const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    if (name[0] == '<') /* Python's <module> */
        return name;
    const char *whole = name;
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
    return *abridged ? abridged : whole; /* as for "(unnamed kernel)" */
}

const char *name_unqualified(const char *name) {
    const char *last = name_abridged(name);
    for (const char *colons; (colons = strstr(last, "::"));)
        last = colons + 2;
    const char *arguments = strstr(last, "<…>");
    return arguments ? arena_copy(last, (size_t)(arguments - last)) : last;
}
