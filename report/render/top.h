/* One refresh of `cudaspy top`. Figures come first in each line, so a narrow terminal cuts names.
 */
#pragma once

#include "analysis/live.h"
#include "render/output.h"

/* `rows` is the most for each of its three lists. */
void render_top(struct output *out, const struct live_view *view, size_t rows);

/* The lines that it takes besides those rows, at most. */
enum { TOP_OTHER_LINES = 13 };
