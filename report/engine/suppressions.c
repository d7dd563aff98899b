#include "engine/suppressions.h"

#include <fnmatch.h>

#include "base/fail.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/blame.h"
#include "symbols/names.h"

/* With the spaces that come from pasting out of a web page, and a joined file's byte order mark. */
static char *trimmed(char *text) {
    static const char *const blanks[] = {" ",        "\t",           "\f",          "\x1a",
                                         "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};
    for (size_t before = 0; before != strlen(text);) {
        before = strlen(text);
        for (size_t i = 0; i < COUNT_OF(blanks); i++) {
            if (starts_with(text, blanks[i]))
                text += strlen(blanks[i]);
            if (ends_with(text, blanks[i]))
                text[strlen(text) - strlen(blanks[i])] = '\0';
        }
    }
    return text;
}

/* A # within a word is part of it, as in {lambda#1}. */
static char *without_comment(char *line) {
    line = trimmed(line);
    for (char *hash = line; (hash = strchr(hash, '#')); hash++) {
        if (hash == line || hash[-1] == ' ' || hash[-1] == '\t') {
            *hash = '\0';
            break;
        }
    }
    return trimmed(line);
}

static char *unquoted(char *text) {
    size_t length = strlen(text);
    if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static const char *parse_line(struct suppression *entry, char *line,
                              const struct rule *const rules[]) {
    char *colon = strchr(line, ':');
    if (!colon || colon[1] == ':')
        return arena_format("expected RULE:PATTERN, as in '*:%s'", line);
    *colon = '\0';
    const char *name = unquoted(trimmed(line));
    entry->rule = rule_named(rules, name);
    entry->pattern = unquoted(trimmed(colon + 1));
    if (!entry->rule && strcmp(name, "*") != 0)
        return rule_unknown_message(rules, name);
    return *entry->pattern ? NULL : "the pattern is missing; '*' matches everything";
}

const char *suppressions_parse(struct suppressions *suppressions, char *text,
                               const struct rule *const rules[]) {
    for (unsigned number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        char *line = without_comment(arena_copy(text, length));
        text += length + (starts_with(text + length, "\r\n") ? 2 : text[length] != '\0');
        if (!*line)
            continue;
        struct suppression *entry = NEW(struct suppression);
        entry->line = number;
        const char *problem = parse_line(entry, line, rules);
        if (problem)
            return arena_format("%u: %s", number, problem);
        LIST_ADD(suppressions->entries, entry);
    }
    return NULL;
}

struct suppressions *suppressions_read(const char *path, const struct rule *const rules[]) {
    struct suppressions *suppressions = NEW(struct suppressions);
    suppressions->path = path;
    const char *problem = suppressions_parse(suppressions, text_file_read(path), rules);
    if (problem)
        fail("%s:%s", path, problem);
    return suppressions;
}

/* The whole path, or what follows any of its slashes. */
static bool matches_path(const char *pattern, const char *path) {
    for (; path; path = strchr(path, '/'), path += path != NULL)
        if (fnmatch(pattern, path, 0) == 0)
            return true;
    return false;
}

/* In full, bare, or as the report prints it. */
static bool matches_function(const char *pattern, const char *function) {
    const char *forms[] = {function, name_unqualified(function), name_abridged(function)};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (fnmatch(pattern, forms[i], 0) == 0 ||
            fnmatch(pattern, arena_format("%s()", forms[i]), 0) == 0)
            return true;
    return false;
}

static bool matches_trace(const char *pattern, const struct trace *trace) {
    FOR_EACH (frame, trace->frames)
        if ((frame.function && matches_function(pattern, frame.function)) ||
            matches_path(pattern, frame.file) || matches_path(pattern, frame.module))
            return true;
    return false;
}

bool suppressions_match(const struct suppressions *suppressions, const struct rule *rule,
                        const struct trace *trace, struct suppression_use *use) {
    bool matched = false;
    FOR_EACH (entry, suppressions->entries) {
        if ((entry->rule && entry->rule != rule) || !matches_trace(entry->pattern, trace))
            continue;
        matched = true;
        if (use)
            index_add(&use->matched_lines, hash_mix(0, entry->line));
    }
    return matched;
}

bool suppressions_match_site(const struct analysed_run *run, const struct rule *rule,
                             const struct site *site, struct suppression_use *use) {
    return suppressions_match(run->suppressions, rule, site_trace(run, site), use) ||
           suppressions_match(run->suppressions, rule, blamed_trace(run->symbolizer, site), use);
}

string_list suppressions_notices(const struct suppressions *suppressions,
                                 const struct suppression_use *use) {
    string_list notices = {0};
    if (use->silenced_findings)
        LIST_ADD(notices,
                 arena_format("%s suppressed", text_amount(use->silenced_findings, "finding")));
    FOR_EACH (entry, suppressions->entries)
        if (!index_get(&use->matched_lines, hash_mix(0, entry->line)))
            LIST_ADD(notices, arena_format("unused suppression at %s:%u: %s:%s", suppressions->path,
                                           entry->line, entry->rule ? entry->rule->name : "*",
                                           entry->pattern));
    return notices;
}
