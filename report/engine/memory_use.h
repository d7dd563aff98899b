/* The GPU's memory by the lines that hold it. */
#pragma once

#include "engine/trend.h"
#include "steps/run_steps.h"

/* The holders of one space at one line. */
struct held_line {
    const struct space *space;
    const struct trace *trace; /* NULL for blocks that were not seen being allocated */
    LIST(const struct holder *) holders;
    struct holding held;
    const char
        *pool; /* the framework whose pool these blocks are; NULL if they are the program's */

    /* Of the holders that go on rising. */
    enum trend_kind trend;
    uint64_t grown_bytes;
    double step_bytes, block_bytes;
};

typedef LIST(struct held_line *) held_lines;

#define UNSEEN_LINES "lines that were not seen"

/* `moment` is an enum moment_kind, or MOMENT_NOW. Largest first. */
held_lines held_lines_at(struct symbolizer *symbolizer, const struct space *space, size_t moment);

/* The line of one holder, with nothing added up yet. */
struct held_line held_line_of(struct symbolizer *symbolizer, const struct holder *holder);

/* All zeroes is a run that allocated nothing, or whose memory is unknown. */
struct memory_use {
    space_list spaces; /* highest peak first; the rest is about the first */
    held_lines at_peak;
    bool has_steps;
    double step_bytes;
    const char *pool; /* of a line at the peak, if any has one */
    held_lines
        growing; /* in any space; their `held` is at its peak. Those that gain most come first. */
};

struct memory_use memory_use_of(const struct run *run, struct symbolizer *symbolizer,
                                const struct run_steps *steps);

/* The least that a leak adds in a step. Programs keep each step's loss on purpose, and PyTorch
 * rounds that up to 512 bytes. */
enum { LEAK_STEP_BYTES = 2 << 10 };

/* Whether it piles up fast enough to end a long run. */
bool held_line_leaks(const struct held_line *line);

/* "train.py:12 (4 GiB) and model.py:80 (1 GiB)", for the first few. */
const char *held_lines_text(held_lines lines, uint64_t (*bytes)(const struct held_line *));
