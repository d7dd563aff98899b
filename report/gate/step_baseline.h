/* The part of a baseline that holds the counts per step. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"

struct stored_line {
    size_t measure;
    const char *file, *function, *code;
    double per_step;
    double share_of_steps; /* as in struct step_line; 0 if it was read from a file */
    site_list sites;       /* empty if it was read from a file */
};

struct step_baseline {
    const struct loop_name *loop; /* may be NULL */
    const char *region;           /* likewise */
    uint64_t count, processes, steady_count;
    struct measure_summary per_step[MEASURES];
    LIST(struct stored_line *) lines;
};

/* NULL for a run without steps. */
const struct step_baseline *step_baseline_of(const struct report *report);

/* A count per step, with few enough digits to keep the file readable. */
json_t *json_rate(double rate);

/* Null for NULL. */
json_t *step_baseline_json(const struct step_baseline *steps);

/* These return NULL, or what is wrong. */
const char *loop_name_parse(struct loop_name *name, json_t *object);
const char *step_baseline_parse(struct step_baseline *steps, json_t *object);

/* Equal for one line in two runs, wherever it has moved to. */
uint64_t stored_line_key(const struct stored_line *line);

/* For analysing a run with the same steps. All zeroes for NULL. */
struct step_wish step_baseline_wish(const struct step_baseline *steps);
