/* Which line is to blame for a site's calls. */
#pragma once

#include "frames/trace.h"

/* The site itself, unless its memory is freed by emptying a framework's cache. The line that does
 * that is the cause, and not the many that must then allocate again. */
const struct site *blamed_site(struct symbolizer *symbolizer, const struct site *site);

static inline const struct trace *blamed_trace(struct symbolizer *symbolizer,
                                               const struct site *site) {
    return trace_of(symbolizer, blamed_site(symbolizer, site)->stack);
}
