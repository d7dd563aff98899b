/* Which kernel a launch starts, in what shape, and on how large a device.
 *
 * Names and sizes come from the driver, and only after a launch has succeeded: CUDA is then
 * initialised and the handle sound. Driver calls do not touch the runtime's last error.
 */
#pragma once

#include "record/thread.h"

extern atomic_uint kernel_unloadings HOT_DATA;

static inline void *kernels_handle(const struct api *api, const struct call_frame *call) {
    return call_pointer(call, api->shape == SHAPE_CONFIG ? 2 : 1);
}

/* After an unloading, a known handle may come to mean another kernel. */
static inline bool kernels_may_unload(const struct api *api) {
    return api->resets || (api->class == CLASS_DESTROY && api->object == MODULE);
}

static inline void kernels_note_unloading(const struct api *api) {
    if (kernels_may_unload(api))
        kernel_unloadings++;
}

static inline struct launch_shape kernels_shape(const struct api *api,
                                                const struct call_frame *call) {
    struct launch_shape shape = {0};
    if (api->shape == SHAPE_DIM3)
        return call_dim3_pair(call);
    if (api->shape == SHAPE_CONFIG && call_pointer(call, 1))
        memcpy(&shape, call_pointer(call, 1), sizeof shape);
    for (unsigned axis = 0; api->shape == SHAPE_NUMBERS && axis < 3; axis++) {
        shape.grid[axis] = (uint32_t)call_argument(call, 2 + axis);
        shape.block[axis] = (uint32_t)call_argument(call, 5 + axis);
    }
    return shape;
}

/* Every launch needs this, and few need the whole shape. */
ALWAYS_INLINE uint64_t kernels_blocks(const struct api *api, const struct call_frame *call) {
    if (api->shape == SHAPE_DIM3) {
        struct launch_shape shape = call_dim3_pair(call);
        return (uint64_t)shape.grid[0] * shape.grid[1] * shape.grid[2];
    }
    if (api->shape == SHAPE_NUMBERS)
        return (uint64_t)(uint32_t)call_register(call, 2) * (uint32_t)call_register(call, 3) *
               (uint32_t)call_register(call, 4);
    const uint32_t *grid = call_pointer(call, 1);
    return grid ? (uint64_t)grid[0] * grid[1] * grid[2] : 0;
}

/* Before a launch that is to be identified: the driver's launch beneath it must not pass unseen. */
void kernels_expect_launch(struct thread *thread);

/* The kernel record for a launch that has just returned. */
record_ref kernels_identify(struct thread *thread, void *handle, bool launched);

/* Of the calling thread's device; 0 if unknown. */
uint32_t kernels_multiprocessors(void);
