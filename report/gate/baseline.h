/* A baseline: the candidates and the totals of an accepted run. */
#pragma once

#include "gate/memory_lines.h"
#include "gate/times.h"
#include "gate/total_growth.h"

/* A finding and its candidate have some of these in common: one for each site, or else one for the
 * trace. */
typedef LIST(uint64_t) member_keys;
member_keys finding_member_keys(const struct finding *finding);

struct baseline_entry {
    const char *fingerprint, *rule, *api;
    const char *function, *file;
    const char *code; /* the source line, which tells apart the entries of one function; or "" */
    uint64_t calls;
    bool is_finding;
    bool is_known_by_file; /* Its function's name differs from build to build. */

    /* These are not stored. */
    const struct finding *candidate;
    member_keys keys;
    double per_step; /* in the steady steps */
};

typedef LIST(struct baseline_entry *) baseline_entries;

/* What no rule of a baseline could have found cannot be new. */
struct known_rule {
    const struct rule *rule;
    /* For a rule that has been widened since: the sites that it took then, and how often those had
     * to repeat in their own stacks, in one process. NULL for any other. */
    bool (*took)(const struct analysed_run *run, const struct site *site);
    uint64_t least_repeats;
};

struct baseline {
    double tolerance_percent;
    LIST(struct known_rule) rules;
    baseline_entries entries;
    uint64_t ranks; /* 0 if there were none, or that is unknown */
    bool has_steps;
    struct step_wish steps; /* for analysing a run with the same ones */
    struct nests nests;
    const struct times *times;         /* may be NULL */
    const struct memory_lines *memory; /* likewise */
    const char *caveat;                /* what it cannot judge, if it was upgraded; or NULL */
};

struct baseline *baseline_of(const struct report *report);

struct baseline_entry *baseline_entry_for(struct symbolizer *symbolizer,
                                          const struct finding *candidate);

/* Its entries alone. */
baseline_entries baseline_entries_of(const struct report *report);

/* NULL if the baseline did not know it. */
const struct known_rule *baseline_rule(const struct baseline *baseline, const struct rule *rule);

/* The first binary that a finding's name depends on and that is no longer what ran; or NULL. */
const struct binary *baseline_stale_binary(baseline_entries entries);
