/* Follows the first warp of a launch through a function, with plausible values for its parameters.
 * Every block is visited once, so a loop shows its first round, and its other rounds are a weight.
 */
#pragma once

#include "kernels/flow.h"
#include "kernels/values.h"

enum event_kind { EVENT_ACCESS, EVENT_DIVISION, EVENT_NARROWING };

/* An access to memory, a division of integers, or a double that becomes a float. */
struct event {
    enum event_kind kind;
    const struct ptx_instruction *instruction;
    const struct flow_loop *loop;
    lane_set lanes;
    struct value value;     /* the address, the divisor or the double */
    uint64_t offset;        /* to be added to the address */
    enum state_space space; /* never generic */
    uint32_t bytes;         /* for each lane */
    double times;           /* how often it happens, by the likely rounds of its loops */
};

struct warp_launch {
    uint32_t block[3], grid[3]; /* The grid is zeroes if it is unknown. */
};

struct warp_walk {
    const struct ptx_function *function;
    LIST(struct event) events;
    uint32_t size_parameters; /* as in struct value: those that bound or divide something */
    bool means_doubles;       /* Some of its data is double on purpose. */
    bool fills_local_memory;  /* with more than copies of its parameters */
    double instructions;      /* weighted like the events */
};

struct warp_walk warp_walk_of(const struct ptx_function *function, struct warp_launch launch);

static inline bool event_is_store(const struct event *event) {
    enum operation operation = event->instruction->opcode.operation;
    return operation == OP_STORE || operation == OP_ATOMIC;
}

static inline bool event_is_in(const struct event *event, enum state_space space) {
    return event->kind == EVENT_ACCESS && event->space == space;
}

/* What only a few lanes do is bookkeeping, such as one store for a warp. */
static inline bool event_is_widespread(const struct event *event) {
    return __builtin_popcount(event->lanes) >= LANES / 4;
}
