/* What a process held of each device's memory, as its profile has it. */
#pragma once

#include "base/arena.h"
#include "common/format.h"

/* See struct holder_slot. */
struct holder_period {
    uint64_t start_ns, progress;
    struct holding floor;
    uint64_t most_bytes;
};

enum { MOMENT_NOW = MOMENT_KINDS };

/* See struct holder_record. Times do not move with the process's `skipped_ns`. */
struct holder {
    const struct space *space;
    const struct stack *stack; /* may be NULL */
    bool is_tensors;
    struct holding held[MOMENT_NOW + 1];
    uint64_t allocations, last_ns, last_progress, halved_progress;
    uint64_t most_bytes, mean_bytes;    /* of what it held after an allocation */
    LIST(struct holder_period) history; /* The last may be shorter than the others. */
    uint64_t failures, failed_bytes;
    bool has_recovered; /* It has allocated since its latest failure. */
};

/* See struct space_record. */
struct space {
    const struct process *process;
    int device;
    uint64_t allocations, live_bytes, reserved_bytes, most_reserved_bytes;
    uint64_t progress;                   /* at the end */
    struct moment moments[MOMENT_KINDS]; /* Their starts are in nanoseconds. */
    uint64_t slot_ns;
    struct level_slot levels[LEVEL_SLOTS];
    LIST(const struct holder *) holders;
    const struct holder *failed; /* at MOMENT_FAILURE; or NULL */
};

typedef LIST(const struct space *) space_list;

/* See struct level_entry. */
struct level {
    uint64_t start_ns, live_bytes;
    int device;
};

static inline uint64_t space_peak_bytes(const struct space *space) {
    return space->moments[MOMENT_PEAK].live_bytes;
}
