/* Which kernel a launch starts, in what shape, and on how large a device.
 *
 * Names and sizes come from the driver, and only after a launch has succeeded: CUDA is then
 * initialised and the handle sound. Driver calls do not touch the runtime's last error.
 */
#pragma once

#include "record/thread.h"

extern atomic_uint kernel_unloadings HOT_DATA;

static inline void *kernels_handle(const struct api *api, const struct call_frame *call) {
    void *first = call_pointer(call, 1);
    if (UNLIKELY(api->shape == SHAPE_LIST))
        return first ? *(void **)first : NULL;
    return api->shape == SHAPE_CONFIG ? call_pointer(call, 2) : first;
}

/* After an unloading, a known handle may come to mean another kernel. */
static inline bool kernels_may_unload(const struct api *api) {
    return api->resets || (api->class == CLASS_DESTROY && api->object == MODULE);
}

static inline void kernels_note_unloading(const struct api *api) {
    if (kernels_may_unload(api))
        kernel_unloadings++;
}

struct launch_shape kernels_shape(const struct api *api, const struct call_frame *call);

/* Every launch needs this, and few need the whole shape. */
ALWAYS_INLINE uint64_t kernels_blocks(const struct api *api, const struct call_frame *call) {
    if (api->shape == SHAPE_NUMBERS)
        return (uint64_t)(uint32_t)call_register(call, 2) * (uint32_t)call_register(call, 3) *
               (uint32_t)call_register(call, 4);
    if (api->shape == SHAPE_CONFIG) {
        const uint32_t *grid = call_pointer(call, 1);
        return grid ? (uint64_t)grid[0] * grid[1] * grid[2] : 0;
    }
    struct launch_shape shape =
        LIKELY(api->shape == SHAPE_DIM3) ? call_dim3_pair(call) : kernels_shape(api, call);
    return (uint64_t)shape.grid[0] * shape.grid[1] * shape.grid[2];
}

/* The event that a launch records through one of its attributes, or 0. */
ALWAYS_INLINE uint64_t kernels_event(const struct api *api, const struct call_frame *call) {
    enum { PROGRAMMATIC_EVENT = 7, LAUNCH_COMPLETION_EVENT = 12 };
    const struct launch_config {
        uint64_t before[5];
        const struct {
            uint32_t id;
            uint64_t value[8];
        } * attributes;
        uint32_t count;
    } *config = api->shape == SHAPE_CONFIG ? call_pointer(call, 1) : NULL;
    for (uint32_t i = 0; config && config->attributes && i < config->count; i++)
        if (config->attributes[i].id == PROGRAMMATIC_EVENT ||
            config->attributes[i].id == LAUNCH_COMPLETION_EVENT)
            return config->attributes[i].value[0];
    return 0;
}

/* Before a launch that is to be identified: the driver's launch beneath it must not pass unseen. */
void kernels_expect_launch(struct thread *thread);

/* What the driver knows the kernel of that launch by; NULL if that is unknown. */
void *kernels_driver_handle(const struct thread *thread, void *handle);

/* The kernel record for a launch that has just returned. */
record_ref kernels_identify(struct thread *thread, void *handle, bool launched);

/* How many a launch can use: those of its stream's green context, or else of the current context,
 * which under MPS may have only a share of the device. 0 if unknown. */
uint32_t kernels_multiprocessors(const struct observation *seen);
