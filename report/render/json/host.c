/* The samples of the host, in the JSON report. */
#include "costs/keys.h"
#include "render/json/parts.h"

json_t *json_host_state(const struct site *site) {
    return json_text(site->host ? host_state_word(site->host->state) : NULL);
}

/* That of the thread which feeds the GPU, even if another held the GIL. */
static const struct trace *own_trace(struct symbolizer *symbolizer, const struct charge *charge) {
    const struct stack *waiter = charge->site->host->waiter;
    return trace_of(symbolizer, waiter ? waiter : charge->site->stack);
}

static uint64_t by_own_line(struct symbolizer *symbolizer, const struct charge *charge) {
    return trace_line_hash(own_trace(symbolizer, charge));
}

/* clang-format off */

static json_t *json_line(struct symbolizer *symbolizer, const struct total *line) {
    const struct site *site = line->lead->site;
    const struct trace *trace = own_trace(symbolizer, line->lead);
    json_t *stack = json_array();
    FOR_EACH (frame, trace->frames)
        json_array_append_new(stack, json_frame(&frame));
    return json_with_place(json_pack("{so so so so}",
        "ns", json_count(line->costs[COST_HOST_NS]),
        "state", json_host_state(site),
        "holder", json_frame(site->host->waiter ? trace_location(charge_trace(symbolizer, line->lead)) : NULL),
        "stack", stack), trace);
}

json_t *json_host(const struct host_summary *host, struct symbolizer *symbolizer) {
    if (!host->is_sampled)
        return json_null();
    total_list totals = totals_of(symbolizer, host->lines, KEYS(by_own_line, by_line, by_api), COST_HOST_NS);
    json_t *lines = json_array();
    FOR_EACH (line, totals)
        json_array_append_new(lines, json_line(symbolizer, line));
    return json_pack("{so so so}",
        "samples", json_count(host->samples),
        "ns", json_count(host->ns),
        "lines", lines);
}

/* clang-format on */
