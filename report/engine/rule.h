/* A rule is a function from the analysed run to findings, with the texts that explain it. */
#pragma once

#include "engine/analysed_run.h"
#include "engine/finding.h"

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

    enum blame blame;
    unsigned
        idle_causes; /* A bit for each enum idle_cause, all of whose time at a line it is about. */
    unsigned spared_on_host; /* enum edit, for a fix of slow work that also removes its launches */
    bool is_note_when_cheap;
    bool is_found_by_counts; /* Whether a call that repeats often is flagged depends on no clock. */

    /* The engine gives the findings their fingerprints, and drops those that are suppressed.
     * NULL where the gate makes them. */
    finding_list (*find)(const struct analysed_run *run);
};

/* `rules` ends with NULL. It ignores letter case. NULL if there is none. */
const struct rule *rule_named(const struct rule *const rules[], const char *name);

/* "unknown rule 'x'; did you mean 'y'?" */
const char *rule_unknown_message(const struct rule *const rules[], const char *name);
