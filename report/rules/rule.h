/* A rule is a function from the analysed run to findings, with the texts that explain it. */
#pragma once

#include "rules/analysed_run.h"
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

    enum blame blame;
    bool is_note_when_cheap;
    bool is_found_by_counts; /* Whether a call that repeats often is flagged depends on no clock. */
    bool is_newer_than_first_baselines;

    /* The engine gives the findings their fingerprints, and drops those that are suppressed.
     * NULL where the gate makes them. */
    finding_list (*find)(const struct analysed_run *run);
};

/* In order of precedence: a site belongs to the first rule that flags it. */
#define RULES(X)                                                                                   \
    X(allocation_retry)                                                                            \
    X(compile_in_loop)                                                                             \
    X(device_properties_in_loop)                                                                   \
    X(slow_attribute_in_loop)                                                                      \
    X(slow_query_in_loop)                                                                          \
    X(allocation_churn)                                                                            \
    X(pinned_memory_churn)                                                                         \
    X(pool_release)                                                                                \
    X(object_churn)                                                                                \
    X(default_stream_barrier)                                                                      \
    X(sync_in_loop)                                                                                \
    X(small_copies_in_loop)                                                                        \
    X(pageable_async_copy)                                                                         \
    X(repeated_slow_call)                                                                          \
    X(gridid_as_index)                                                                             \
    X(uncoalesced_access)                                                                          \
    X(local_memory)                                                                                \
    X(variable_division)                                                                           \
    X(accidental_double)                                                                           \
    X(narrow_store)                                                                                \
    X(gpu_starved)                                                                                 \
    X(launch_bound)                                                                                \
    X(underfilled_grid)                                                                            \
    X(limit_exceeded)                                                                              \
    X(step_growth)

#define DECLARE_RULE(name) extern const struct rule name;
RULES(DECLARE_RULE)
#undef DECLARE_RULE

/* In that order. Ends with NULL. */
extern const struct rule *const rules[];

/* Ignores letter case. NULL if there is none. */
const struct rule *rule_named(const char *name);

/* "unknown rule 'x'; did you mean 'y'?" */
const char *rule_unknown_message(const char *name);
