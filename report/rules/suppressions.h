/* A suppressions file: one RULE:PATTERN a line. */
#pragma once

#include "rules/rule.h"

struct suppression {
    const struct rule *rule; /* NULL for all */
    const char *pattern;
    unsigned line;
    bool is_used;
};

/* All zeroes suppresses nothing. */
struct suppressions {
    const char *path;
    LIST(struct suppression *) entries;
    size_t silenced_findings;
};

/* Returns NULL, or what is wrong and on which line. */
const char *suppressions_parse(struct suppressions *suppressions, char *text);

/* Ends the command if the file is unreadable or wrong. */
struct suppressions *suppressions_read(const char *path);

/* Marks every line that matches as used. */
bool suppressions_match(struct suppressions *suppressions, const struct rule *rule,
                        const struct trace *trace);

/* How many findings were left out, and which lines matched nothing. */
string_list suppressions_notices(const struct suppressions *suppressions);
