/* A baseline: the candidates of an accepted run, with their call counts and no times. */
#pragma once

#include <jansson.h>

#include "gate/nests.h"
#include "gate/step_baseline.h"

enum { DEFAULT_TOLERANCE_PERCENT = 10, MAX_TOLERANCE_PERCENT = 1000000 };

struct baseline_entry {
    const char *fingerprint, *rule, *api;
    const char *function, *file;
    const char *code; /* the source line, which tells apart the entries of one function; or "" */
    uint64_t calls;
    double per_step; /* in the steady steps */
    bool is_finding;
    const struct finding *candidate; /* NULL if it was read from a file */
};

typedef LIST(struct baseline_entry *) baseline_entries;

struct baseline {
    double tolerance_percent;
    bool is_first_format;              /* which counts each process by itself, and knows no steps */
    const struct step_baseline *steps; /* may be NULL */
    baseline_entries entries;
    nest_list nests; /* empty in formats 1 and 2, and unless the baseline is to be stored */
};

struct baseline *baseline_of(const struct report *report);

/* The same, but counted as `other` was, so that the two can be compared. */
struct baseline *baseline_like(const struct baseline *other, const struct report *report);

/* Returns NULL, or what is wrong. */
const char *baseline_parse(struct baseline *baseline, const char *text);

/* Ends the command if the file is unreadable or wrong. */
struct baseline *baseline_read(const char *path);

/* A baseline that is written anew keeps the tolerance that its team chose. The default, if the file
 * holds no valid one. */
double baseline_kept_tolerance_percent(const char *path);

json_t *baseline_json(const struct baseline *baseline);
json_t *baseline_entries_json(baseline_entries entries);

/* The first binary that a finding's name depends on and that is no longer what ran; or NULL. */
const struct binary *baseline_stale_binary(const struct baseline *baseline);

/* A finding and its candidate have some of these in common: one for each site, or else one for the
 * trace. */
typedef LIST(uint64_t) member_keys;
member_keys finding_member_keys(const struct finding *finding);
