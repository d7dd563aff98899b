#include "record/occupancy.h"

#include <errno.h>

#include "env/config.h"
#include "record/driver.h"
#include "record/kernels.h"

/* In each form, they come right before the stream. The runtime's are a size_t. */
static uint32_t dynamic_shared_bytes(const struct api *api, const struct call_frame *call) {
    if (api->shape != SHAPE_CONFIG)
        return (uint32_t)call_argument(call, api->stream - 1U);
    uint32_t bytes;
    memcpy(&bytes, (const char *)call_pointer(call, 1) + sizeof(struct launch_shape), sizeof bytes);
    return bytes;
}

/* A handle may be a CUkernel, which stands for a function in each context. */
static void *function_of(void *handle) {
    int (*get_name)(const char **, void *) = driver_function("cuFuncGetName");
    int (*get_function)(void **, void *) = driver_function("cuKernelGetFunction");
    const char *name;
    void *function = NULL;
    if (!get_name || get_name(&name, handle) == 0)
        return get_name ? handle : NULL;
    return get_function && get_function(&function, handle) == 0 ? function : NULL;
}

static struct occupancy ask(void *function, uint32_t threads, uint32_t dynamic_bytes) {
    enum { STATIC_SHARED_BYTES = 1, REGISTERS = 4 };
    int (*get_attribute)(int *, int, void *) = driver_function("cuFuncGetAttribute");
    int (*get_blocks)(int *, void *, int, size_t) =
        driver_function("cuOccupancyMaxActiveBlocksPerMultiprocessor");
    int blocks, registers, static_bytes;
    if (!function || !get_attribute || !get_blocks ||
        get_blocks(&blocks, function, (int)threads, dynamic_bytes) != 0 ||
        get_attribute(&registers, REGISTERS, function) != 0 ||
        get_attribute(&static_bytes, STATIC_SHARED_BYTES, function) != 0)
        return (struct occupancy){0};
    return (struct occupancy){threads, (uint32_t)static_bytes + dynamic_bytes, (uint16_t)registers,
                              (uint16_t)blocks};
}

struct occupancy occupancy_of(const struct thread *thread, const struct observation *seen) {
    const struct api *api = seen->api;
    bool has_block =
        api->shape == SHAPE_DIM3 || api->shape == SHAPE_NUMBERS || api->shape == SHAPE_CONFIG;
    void *handle = has_block && !config.is_sanitized
                       ? kernels_driver_handle(thread, kernels_handle(api, seen->call))
                       : NULL;
    if (!handle)
        return (struct occupancy){0};
    int saved_errno = errno;
    struct launch_shape shape = kernels_shape(api, seen->call);
    struct occupancy occupancy =
        ask(function_of(handle), shape.block[0] * shape.block[1] * shape.block[2],
            dynamic_shared_bytes(api, seen->call));
    errno = saved_errno;
    return occupancy;
}
