/* Follows each thread's current device and context, through the runtime and the driver. */
#pragma once

#include <stdatomic.h>

#include "record/observation.h"

struct context {
    int32_t device;
    uint32_t serial; /* 0 for the device's primary context */
};

enum { GREEN_SERIAL = 1 << 30 }; /* a bit of the serial */

/* Whether the process has made a green context, which has some of a device's multiprocessors. */
extern atomic_bool greens_exist;

enum { CONTEXT_STACK_DEPTH = 8 };

/* All zeroes is a new thread's. */
struct context_stack {
    struct context current;
    uint32_t depth; /* Those beyond the array are forgotten. */
    struct context beneath[CONTEXT_STACK_DEPTH];
};

/* After a call that succeeded. One that has no effect on contexts is ignored. */
void contexts_follow(struct context_stack *stack, const struct api *api, struct api_variant variant,
                     const struct call_frame *call);

/* The context that a call names, or else `current`. */
struct context contexts_of_call(const struct observation *seen, struct context current);

/* Before a call that `resets`: the context that it will end. False if it may end none. */
bool contexts_ended_by(const struct api *api, const struct call_frame *call, struct context current,
                       struct context *ended);

/* The device that a call of cuCtxCreate names. */
int32_t contexts_device_argument(struct api_variant variant, const struct call_frame *call);

static inline uint64_t context_key(struct context context) {
    return (uint64_t)context.serial << 32 | (uint32_t)context.device;
}
