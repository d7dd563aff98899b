/* Which kernel a launch starts, in what shape, and on how large a device.
 *
 * Names and sizes come from the driver, and only after a launch has succeeded: CUDA is then
 * initialised and the handle sound. Driver calls do not touch the runtime's last error.
 */
#pragma once

#include "record/thread.h"

extern atomic_uint kernel_generation;

static inline void *kernels_handle(const struct api *api, const struct call_frame *call) {
    return call_pointer(call, api->shape == SHAPE_CONFIG ? 2 : 1);
}

/* After an unloading, a known handle may come to mean another kernel. */
static inline void kernels_note_unloading(const struct api *api) {
    if (api->resets || (api->class == CLASS_DESTROY && api->object == MODULE))
        kernel_generation++;
}

struct launch_shape kernels_shape(const struct api *api, const struct call_frame *call);

/* The kernel record for a launch that has just returned. */
record_ref kernels_identify(struct thread *thread, void *handle, bool launched);

/* Of the calling thread's device; 0 if unknown. */
uint32_t kernels_multiprocessors(void);
