/* A suppressions file: one RULE:PATTERN a line. */
#pragma once

#include "engine/rule.h"

struct suppression {
    const struct rule *rule; /* NULL for all */
    const char *pattern;
    unsigned line;
};

/* All zeroes suppresses nothing. */
struct suppressions {
    const char *path;
    LIST(struct suppression *) entries;
};

/* Returns NULL, or what is wrong and on which line. */
const char *suppressions_parse(struct suppressions *suppressions, char *text,
                               const struct rule *const rules[]);

/* Ends the command if the file is unreadable or wrong. */
struct suppressions *suppressions_read(const char *path, const struct rule *const rules[]);

/* What a file's lines did in one analysis. All zeroes is nothing. */
struct suppression_use {
    struct index matched_lines;
    size_t silenced_findings;
};

/* Whether a line matches. Those that do are noted in `use`, unless that is NULL. */
bool suppressions_match(const struct suppressions *suppressions, const struct rule *rule,
                        const struct trace *trace, struct suppression_use *use);

/* The same for a site's own stack, or the one that is blamed for it. */
bool suppressions_match_site(const struct analysed_run *run, const struct rule *rule,
                             const struct site *site, struct suppression_use *use);

/* How many findings were left out, and which lines matched nothing. */
string_list suppressions_notices(const struct suppressions *suppressions,
                                 const struct suppression_use *use);
