/* The GPU's memory, in the JSON report. */
#include <math.h>

#include "render/json/parts.h"

/* clang-format off */

static json_t *json_held(held_lines lines) {
    json_t *array = json_array();
    FOR_EACH (line, lines)
        json_array_append_new(array, json_with_place(json_pack("{so so ss?}",
            "bytes", json_count(line->held.bytes),
            "blocks", json_count(line->held.blocks),
            "pool", line->pool), line->trace));
    return array;
}

static json_t *json_if_any(uint64_t bytes) {
    return bytes ? json_count(bytes) : json_null();
}

static json_t *json_moment(struct symbolizer *symbolizer, const struct space *space, size_t kind) {
    struct moment moment = space->moments[kind];
    return !moment.change ? json_null() : json_pack("{so so so}",
        "bytes", json_count(moment.live_bytes),
        "reserved_bytes", json_if_any(moment.reserved_bytes),
        "holders", json_held(held_lines_at(symbolizer, space, kind)));
}

static json_t *json_failure(struct symbolizer *symbolizer, const struct space *space) {
    if (!space->failed)
        return json_null();
    json_t *failure = json_moment(symbolizer, space, MOMENT_FAILURE);
    json_object_set_new(failure, "request_bytes", json_count(space->failed->failed_bytes));
    return json_with_place(failure, held_line_of(symbolizer, space->failed).trace);
}

static json_t *json_space(struct symbolizer *symbolizer, const struct space *space) {
    return json_pack("{si si so so so so}",
        "pid", space->process->pid,
        "device", space->device,
        "peak_bytes", json_count(space_peak_bytes(space)),
        "reserved_bytes", json_if_any(space->most_reserved_bytes),
        "at_failure", json_failure(symbolizer, space),
        "at_limit", json_moment(symbolizer, space, MOMENT_LIMIT));
}

json_t *json_memory(const struct report *report) {
    const struct memory_use *memory = &report->memory;
    if (!memory->spaces.count)
        return json_null();
    json_t *devices = json_array();
    FOR_EACH (space, memory->spaces)
        json_array_append_new(devices, json_space(report->symbolizer, space));
    const struct space *lead = memory->spaces.items[0];
    return json_pack("{so so so so so}",
        "peak_bytes", json_count(space_peak_bytes(lead)),
        "at_peak", json_held(memory->at_peak),
        "growth_bytes_per_step", memory->has_steps ? json_count((uint64_t)llround(memory->step_bytes)) : json_null(),
        "reserved_bytes", json_if_any(lead->most_reserved_bytes),
        "devices", devices);
}

/* clang-format on */
