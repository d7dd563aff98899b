/* The user's lines with the most time in CUDA calls, whatever the rules make of them. */
#pragma once

#include "analysis/cuda_start.h"
#include "frames/trace.h"

struct costly_line {
    const struct trace *trace; /* its costliest stack; trace_location() is the line */
    const struct api *api;     /* the one that took most of the time */
    uint64_t calls, total_ns;
};

typedef LIST(struct costly_line *) costly_line_list;

struct costly_lines {
    costly_line_list list; /* costliest first */
    const char *notice;    /* says which calls they leave out; NULL if none */
};

/* The calls that started CUDA are at no line. */
struct costly_lines costly_lines_of(struct symbolizer *symbolizer, const struct run *run,
                                    starting_call_list starts);
