/* One refresh of `cudaspy top`. */
#pragma once

#include "analysis/live.h"
#include "render/output.h"

/* `rows` is the most for each of its tables. */
void render_top(struct output *out, const struct live_view *view, size_t rows);
