#include "engine/sequel.h"

#include "base/amounts.h"
#include "frames/loops.h"
#include "frames/pytorch.h"

static bool share_a_function(const struct trace *one, const struct trace *other) {
    FOR_EACH (frame, one->frames)
        for (size_t i = 0; frame.origin == ORIGIN_USER && i < other->frames.count; i++)
            if (frames_share_function(&frame, &other->frames.items[i]))
                return true;
    return false;
}

/* These go through the parameters, and leave a gradient or a state with each. */
static bool is_pass_over_parameters(const struct trace *trace) {
    const char *phase = trace_phase(trace);
    return trace->own != trace || (phase && strcmp(phase, "optimiser") == 0);
}

struct sequel sequel_of(struct symbolizer *symbolizer, const struct holder *holder,
                        uint64_t start_ns) {
    enum { PAUSES = 3, SLIGHT_DIVISOR = 20 };
    const struct trace *trace = trace_of(symbolizer, holder->stack);
    uint64_t span_ns = less(holder->last_ns, start_ns), margin_ns = span_ns / SLIGHT_DIVISOR;
    raise_to(&margin_ns, PAUSES * span_ns / holder->allocations);
    struct sequel sequel = {.is_one_pass = is_pass_over_parameters(trace)};
    uint64_t new_launches = 0;
    FOR_EACH (site, holder->space->process->sites) {
        if (!(count_kinds_of(site->api, 0) >> COUNT_LAUNCH & 1) || site->last_ns < start_ns ||
            site->device != holder->space->device)
            continue;
        if (site->first_ns > holder->last_ns) {
            new_launches += site->calls;
            continue;
        }
        const struct trace *launch = trace_of(symbolizer, site->stack);
        sequel.is_one_pass = sequel.is_one_pass && is_pass_over_parameters(launch);
        if (share_a_function(trace, launch)) {
            sequel.own_launches += site->calls;
            sequel.goes_on |= site->last_ns > holder->last_ns + margin_ns;
        }
    }
    sequel.has_new_work = new_launches > sequel.own_launches / SLIGHT_DIVISOR;
    return sequel;
}
