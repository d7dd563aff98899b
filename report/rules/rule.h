/* A rule: which calls it is about, how many of them could go, and what to say. */
#pragma once

#include "rules/finding.h"

/* What makes two stacks one cause. */
enum blame {
    BLAME_SITE,     /* the line that makes the call, whoever calls that */
    BLAME_FUNCTION, /* that line's function, within one loop */
    BLAME_USER,     /* the user's line, whichever library code lies beneath it */
};

struct rule {
    const char *name;
    /* For `cudaspy explain` and docs/rules.md. */
    const char *summary, *why, *fires, *fix, *caveat;

    /* Two tests, because the gate must be able to leave out the one that looks at a clock. */
    bool (*selects)(const struct site *site);
    bool (*has_timing)(const struct site *site);  /* may be NULL */
    uint64_t (*repeats)(const struct site *site); /* NULL: all but one call for each thread */
    uint64_t min_repeats;                         /* 0: the usual number */
    bool has_one_answer; /* Calls with one key repeat each other, wherever they are made. */
    bool spreads;        /* Many sites that are each harmless may add up to a finding. */
    enum blame blame;
    bool is_note_when_cheap;

    /* The cost of all of a site's calls, less what is not avoidable. NULL: their time. */
    struct cost (*cost)(const struct site *site, uint64_t typical_ns);
    bool has_saving;

    /* Sets the headline, the evidence and the advice. */
    void (*describe)(struct finding *finding);
};

/* In order of precedence: a site belongs to the first rule that flags it. Ends with NULL. */
extern const struct rule *const rules[];

/* Ignores letter case. NULL if there is none. */
const struct rule *rule_named(const char *name);

/* "unknown rule 'x'; did you mean 'y'?" */
const char *rule_unknown_message(const char *name);
