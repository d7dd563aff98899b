/* The findings of the text report: the first in full, and others in a line each. */
#pragma once

#include "analysis/report.h"
#include "render/text/terminal.h"

/* How much of each part of the report is shown. */
struct text_limits {
    size_t full_findings, brief_findings, notes, callers;
    size_t account_rows, failures, rows;
};

void text_put_findings(struct output *out, const struct report *report,
                       const struct text_limits *limits);
