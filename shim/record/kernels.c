#include "record/kernels.h"

#include <errno.h>

#include "env/config.h"
#include "record/driver.h"
#include "store/store.h"

enum { ATTRIBUTE_MULTIPROCESSOR_COUNT = 16 };

atomic_uint kernel_unloadings;

struct launch_shape kernels_shape(const struct api *api, const struct call_frame *call) {
    struct launch_shape shape = {0};
    const char *first = call_pointer(call, 1);
    if (api->shape == SHAPE_DIM3)
        return call_dim3_pair(call);
    if (api->shape == SHAPE_NONE)
        return (struct launch_shape){.grid = {1, 1, 1}};
    if (api->shape == SHAPE_GRID)
        return (struct launch_shape){
            .grid = {(uint32_t)call_argument(call, 2), (uint32_t)call_argument(call, 3), 1}};
    if (api->shape != SHAPE_NUMBERS && first)
        memcpy(&shape, first + (api->shape == SHAPE_LIST ? sizeof(void *) : 0), sizeof shape);
    for (unsigned axis = 0; api->shape == SHAPE_NUMBERS && axis < 3; axis++) {
        shape.grid[axis] = (uint32_t)call_argument(call, 2 + axis);
        shape.block[axis] = (uint32_t)call_argument(call, 5 + axis);
    }
    return shape;
}

void kernels_expect_launch(struct thread *thread) {
    thread->nested_launch.api = NULL;
    for (size_t i = 0; i < NESTING_SLOTS; i++)
        thread->known_nested[i].key = 0;
}

/* A launch takes a CUfunction or a CUkernel, and nothing says which, so one question may fail. */
static const char *ask_name(void *handle) {
    if (config.is_sanitized)
        return NULL;
    static const char *const getters[] = {"cuFuncGetName", "cuKernelGetName"};
    int saved_errno = errno;
    const char *name = NULL;
    for (size_t i = 0; i < sizeof getters / sizeof *getters && !name; i++) {
        int (*get_name)(const char **, void *) = driver_function(getters[i]);
        if (get_name && get_name(&name, handle) != 0)
            name = NULL;
    }
    errno = saved_errno;
    return name;
}

void *kernels_driver_handle(const struct thread *thread, void *handle) {
    if (thread->nested_launch.api && thread->nested_launch.api->layer == LAYER_DRIVER)
        return thread->nested_launch.kernel;
    lock_acquire();
    bool is_host_function = module_at((uintptr_t)handle);
    lock_release();
    return is_host_function ? NULL : handle;
}

static record_ref record_kernel(const struct thread *thread, void *handle, bool launched) {
    void *driver_handle = launched ? kernels_driver_handle(thread, handle) : NULL;
    const char *name = driver_handle ? ask_name(driver_handle) : NULL;
    lock_acquire();
    struct kernel_record record = {.stub = module_code_address((uintptr_t)handle)};
    if (name)
        record = (struct kernel_record){.name = store_string(name)};
    record_ref ref = store_unique(RECORD_KERNEL, &record, sizeof record);
    lock_release();
    return ref;
}

record_ref kernels_identify(struct thread *thread, void *handle, bool launched) {
    uint32_t generation = kernel_unloadings + code_generation;
    if (thread->kernel_generation != generation) {
        map_clear(&thread->kernels);
        thread->kernel_generation = generation;
    }
    uint64_t key = hash_mix((uintptr_t)handle, launched);
    record_ref ref = (record_ref)map_get(&thread->kernels, key);
    if (!ref && !(store_header->flags & PROFILE_FULL)) {
        ref = record_kernel(thread, handle, launched);
        map_put(&thread->kernels, key, ref);
    }
    return ref;
}

static uint32_t green_multiprocessors(void *stream) {
    enum { RESOURCE_SM = 1, SM_COUNT_AT = 96 / sizeof(uint32_t) };
    int (*get_green)(void *, void **) = driver_function("cuStreamGetGreenCtx");
    int (*get_resource)(void *, void *, int) = driver_function("cuGreenCtxGetDevResource");
    _Alignas(uint64_t) uint32_t resource[128] = {0}; /* a CUdevResource, with room to grow */
    void *green = NULL;
    return get_green && get_resource && get_green(stream, &green) == 0 && green &&
                   get_resource(green, resource, RESOURCE_SM) == 0
               ? resource[SM_COUNT_AT]
               : 0;
}

uint32_t kernels_multiprocessors(const struct observation *seen) {
    int (*get_attribute)(int *, int, int) = driver_function("cuDeviceGetAttribute");
    int saved_errno = errno, device = driver_current_device();
    int count = greens_exist ? (int)green_multiprocessors(
                                   (void *)streams_handle(seen->api, seen->variant, seen->call))
                             : 0;
    if (!count && get_attribute && device >= 0 &&
        get_attribute(&count, ATTRIBUTE_MULTIPROCESSOR_COUNT, device) != 0)
        count = 0;
    errno = saved_errno;
    return (uint32_t)count;
}
