/* The GPU's memory, as a baseline holds it. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"

struct memory_line {
    struct loop_name place;
    uint64_t peak_bytes; /* at the peak of its device */
    uint64_t most_bytes; /* the sum of the most that each of its stacks ever held */
    uint64_t mean_bytes; /* likewise, of their means */
    uint64_t workers;    /* threads whose blocks may overlap in time, as the scheduler has it */
    bool may_go_on;      /* rising, in a longer run */
    bool varies;         /* from step to step */
    uint64_t step_bytes; /* if it rose to the end; or 0 */
};

struct memory_lines {
    uint64_t peak_bytes;
    LIST(struct memory_line *)
    lines; /* in the order of the source; the slight ones are left out */
};

/* NULL if the run's memory was not tracked. */
const struct memory_lines *memory_lines_of(const struct report *report);

struct loop_name memory_line_place(const struct held_line *line);

json_t *memory_lines_json(const struct memory_lines *memory);

/* Returns NULL, or what is wrong. */
const char *memory_lines_parse(struct memory_lines *memory, json_t *object);
