/* The parts of the text report, which text.c puts together. */
#pragma once

#include "analysis/report.h"
#include "render/terminal.h"

/* How much of each is shown. */
struct text_limits {
    size_t full_findings, brief_findings, notes, callers;
    size_t idle_causes, failures, regions;
    size_t lines, apis, kernels, timed_kernels; /* The last is for a table with GPU time. */
};

void text_put_findings(struct output *out, const struct report *report,
                       const struct text_limits *limits);
void text_put_tables(struct output *out, const struct report *report,
                     const struct text_limits *limits);

/* A line is known by its end, so a long path loses its outer folders. */
const char *text_fitted_place(const struct frame *frame, size_t width);
