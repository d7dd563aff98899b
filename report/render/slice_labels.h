/* What the formats that draw tracks say of a slice. All of it is printable. */
#pragma once

#include "analysis/idle_findings.h"
#include "analysis/tracks.h"

/* All but `name` may be NULL. */
struct slice_label {
    const char *name;   /* the API, the kernel, the cause of idling or the region */
    const char *detail; /* a call's work, a kernel's full name, a graph's nodes, or a cause */
    const char *line;   /* train.py:41 */
    const char *code;   /* the text of that line */
    size_t finding;     /* its place in the report, from 1; or 0 */
};

struct labeller {
    const struct report *report;
    struct idle_findings findings;
    struct index by_site;
};

struct labeller labeller_of(const struct report *report);

/* Reads the symbols and sources that a site's slices need. Afterwards slice_label() keeps nothing
 * in the arena for them. */
void labeller_learn(struct labeller *labeller, const struct site *site);

struct slice_label slice_label(struct labeller *labeller, enum track_kind kind, struct slice slice);

/* "sync", "host code" */
const char *idle_cause_name(enum idle_cause cause);
