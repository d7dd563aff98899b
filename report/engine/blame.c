#include "engine/blame.h"

#include "base/text.h"

static bool empties_a_cache(const struct trace *trace) {
    static const char *const names[] = {"empty_cache", "emptyCache", "free_all_blocks",
                                        "release_cached_blocks", NULL};
    FOR_EACH (frame, trace->frames) {
        if (frame.function && contains_any(frame.function, names))
            return true;
        if (frame.origin == ORIGIN_USER)
            break;
    }
    return false;
}

const struct site *blamed_site(struct symbolizer *symbolizer, const struct site *site) {
    FOR_EACH (next, site->follow_ups)
        if (next->api->class == CLASS_DESTROY && 4 * next->calls > site->calls &&
            empties_a_cache(trace_of(symbolizer, next->stack)))
            return next;
    return site;
}
