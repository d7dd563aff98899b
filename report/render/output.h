/* Where a report goes. It is gathered in memory and written in one piece, so that the reports of
 * processes that end together do not mix. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *file; /* NULL for a trial of text, which only counts the lines */
    bool has_colour;
    bool shows_all;        /* rather than one screen */
    size_t columns;        /* of its terminal; 0 for anything else */
    size_t column, indent; /* in the line that is being written */
    size_t lines;
};

/* Whether a path is "-". It may be NULL. */
bool output_is_standard(const char *path);

/* The colour and the width that suit a descriptor. It has no file yet. */
struct output output_style_for(int descriptor);

/* For the file at `path`, or if that is NULL for an open descriptor. Only a terminal gets colour.
 */
struct output *output_begin(const char *path, int descriptor);

/* The same for what may not fit in memory, and so is written as it comes. */
struct output *output_begin_stream(const char *path, int descriptor);

/* Ends the command now if the file could not be written later. */
void output_require_writable(const char *path);

/* Ends the command if the output cannot be written. */
void output_finish(struct output *out);
