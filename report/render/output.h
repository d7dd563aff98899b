/* Where a report goes. It is gathered in memory and written in one piece, so that the reports of
 * processes that end together do not mix. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *file;
    bool has_colour;
    bool shows_all; /* rather than one screen */
};

/* Whether a path is "-". It may be NULL. */
bool output_is_standard(const char *path);

bool output_has_colour(int descriptor);

/* For the file at `path`, or if that is NULL for an open descriptor. Only a terminal gets colour.
 */
struct output *output_begin(const char *path, int descriptor);

/* Ends the command if the output cannot be written. */
void output_finish(struct output *out);
