#include "phrases/memory.h"

#include <math.h>

#include "base/text.h"

static const char *space_name(const struct memory_use *memory, const struct run *run) {
    const struct space *space = memory->spaces.items[0];
    const char *device = space->process->spaces.count > 1 || space->device
                             ? arena_format(" on device %d", space->device)
                             : "";
    return run->processes.count > 1
               ? arena_format("%s in %s", device, text_printable(process_label(space->process)))
               : device;
}

static uint64_t failures_in(const struct space *space) {
    uint64_t failures = 0;
    FOR_EACH (holder, space->holders)
        failures += holder->failures;
    return failures;
}

const char *phrase_memory(const struct memory_use *memory, const struct run *run) {
    const struct space *space = memory->spaces.items[0];
    const char *text = arena_format(
        "Memory peaked at %s%s%s", text_bytes(space_peak_bytes(space)), space_name(memory, run),
        run->recent.is_cut || !space->moments[MOMENT_PEAK].start ? " in the whole run" : "");
    if (space->most_reserved_bytes)
        text = arena_format("%s, with %s reserved by PyTorch", text,
                            text_bytes(space->most_reserved_bytes));
    if (memory->step_bytes >= 1)
        text = arena_format("%s, and grows by %s a step", text,
                            text_bytes((uint64_t)llround(memory->step_bytes)));
    if (failures_in(space))
        text =
            arena_format("%s; %s found no room", text, text_amount(failures_in(space), "request"));
    return memory->pool
               ? arena_format("%s. Of %s only the pool is seen, at the lines where it grew.", text,
                              memory->pool)
               : arena_format("%s.", text);
}

const char *phrase_memory_now(const struct space *space) {
    return arena_format("Device %d holds %s%s; its peak was %s.", space->device,
                        text_bytes(space->live_bytes),
                        space->reserved_bytes
                            ? arena_format(", with %s reserved", text_bytes(space->reserved_bytes))
                            : "",
                        text_bytes(space_peak_bytes(space)));
}
