/* The output formats. Each is one file. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

struct output {
    FILE *file;
    bool has_colour;
    bool shows_all; /* rather than one screen */
};

typedef void renderer(struct output *out, const struct report *report);

renderer render_text, render_json;
renderer render_html, render_folded;

renderer render_markdown, render_sarif, render_junit, render_github;

/* The last lines of the text format. */
void render_verdict(struct output *out, const struct report *report);

const char *renderer_names(void);

/* NULL means text. Ends the command if there is no such format. */
renderer *renderer_named(const char *format);

/* Output is gathered in memory and written in one piece, so that the reports of processes that end
 * together do not mix. `destination` decides on colour. */
struct output *output_begin(int destination);

/* To `path` if there is one. Ends the command if it cannot be written. */
void output_finish(struct output *out, int destination, const char *path);
