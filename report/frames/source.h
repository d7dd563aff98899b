/* Source files, where they are at hand and cannot have changed since the code was built or run. */
#pragma once

#include "frames/frame.h"

struct source {
    const char *name; /* normalised, and relative if it was recorded so */
    const char *path; /* absolute, with links followed; NULL if the file is not at hand */
    const char *text; /* instead, for a cell */
    uint64_t modified_ns, bytes;
    string_list lines;    /* The first is line 1. Empty until source_of() has read it. */
    uint32_t *loop_lines; /* see frames/source_loops.c */
};

/* The one struct for a frame's file. It reads nothing yet. */
struct source *source_named(struct index *sources, const struct frame *frame);

/* Whether the frame's file is newer than its binary, or for Python than the process. */
bool source_is_newer(const struct frame *frame, const struct process *process);

/* NULL if the frame's file is absent, or newer than the code. */
struct source *source_of(const struct frame *frame, const struct process *process);

/* The frame's line without its indentation, or NULL. */
const char *source_line(const struct frame *frame, const struct process *process);

/* The text before and after that line, in short, which tells it from lines that read the same. ""
 * if the source is not at hand. */
const char *source_around(const struct frame *frame, const struct process *process);

/* A path as people would type it: relative if it is below the working directory. */
const char *source_short_path(const char *path);

/* The frame's file, or without a line its module, relative to the repository that holds it. */
const char *source_repository_path(const struct frame *frame);
