/* The page's chart of memory, and its flame graph of the peak. */
#include "render/html/data.h"

/* Pairs of the most that was held and of what was reserved, up to the end of the process. */
static json_t *json_levels(const struct space *space) {
    json_t *levels = json_array();
    struct level_slot latest = {0};
    size_t end = LEVEL_SLOTS;
    while (end && !space->levels[end - 1].most_bytes)
        end--;
    uint64_t wall_ns = space->process->wall_ns + space->process->skipped_ns;
    for (size_t i = 0; end && i < LEVEL_SLOTS && (i < end || i * space->slot_ns < wall_ns); i++) {
        bool has_changed = space->levels[i].most_bytes;
        latest = has_changed ? space->levels[i] : latest;
        json_array_append_new(levels,
                              json_count(has_changed ? latest.most_bytes : latest.last_bytes));
        json_array_append_new(levels, json_count(latest.reserved_bytes));
    }
    return levels;
}

json_t *html_memory(struct call_tree *tree, const struct space *space) {
    if (!space || !space_peak_bytes(space))
        return json_null();
    json_t *stacks = json_array();
    FOR_EACH (holder, space->holders) {
        struct holding held = holder->held[MOMENT_PEAK];
        if (!held.bytes)
            continue;
        json_array_append_new(stacks, json_count(call_tree_add_stack(tree, holder->stack)->number));
        json_array_append_new(stacks, json_count(held.blocks));
        json_array_append_new(stacks, json_count(held.bytes));
    }
    const char *place = arena_format("device %d, %s", space->device, process_label(space->process));
    return json_pack("{so so so so so so}", "place", html_text(place), "peak_bytes",
                     json_count(space_peak_bytes(space)), "peak_ns",
                     json_count(space->moments[MOMENT_PEAK].start), "slot_ns",
                     json_count(space->slot_ns), "levels", json_levels(space), "stacks", stacks);
}
