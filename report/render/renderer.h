/* The output formats. Each has a folder. */
#pragma once

#include "analysis/report.h"
#include "render/output.h"

typedef void renderer(struct output *out, const struct report *report);

renderer render_text, render_markdown, render_sarif, render_junit, render_github, render_json,
    render_html, render_folded, render_perfetto, render_pprof;

static inline bool renderer_is_binary(renderer *render) {
    return render == render_perfetto || render == render_pprof;
}
