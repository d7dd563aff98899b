/* Calls that only take time and hand out something unique, for the tests of what counts as the same
 * call again. */
#include <stdlib.h>

#include "simulation.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static int slowly(void) {
    simulation_charge(MS);
    return 0;
}

int cudaIpcOpenMemHandle(void **pointer, struct ipc_handle handle, unsigned flags) {
    return slowly();
}

int cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    return slowly();
}

int cudaPointerGetAttributes(void *attributes, const void *pointer) {
    return slowly();
}

int cudaGraphDestroy(void *graph) {
    return slowly();
}

int cuModuleLoad(void **module, const char *path) {
    return simulation_create(module, MS);
}

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options,
                       void **values) {
    return *(const char *)image == '!' ? slowly() + INVALID_VALUE : simulation_create(module, MS);
}

int cufftPlanMany(int *plan, int rank, int *sizes, int *in_sizes, int in_stride, int in_distance,
                  int *out_sizes, int out_stride, int out_distance, int type, int batch) {
    return cufftPlan1d(plan, *sizes, type, batch);
}

int __nvJitLinkCreate_12_4(void **linker, unsigned count, const char **options) {
    return simulation_create(linker, US);
}

int __nvJitLinkAddData_12_4(void *linker, int type, const void *data, size_t size,
                            const char *name) {
    return 0;
}

int __nvJitLinkComplete_12_4(void *linker) {
    return slowly();
}

int __nvJitLinkDestroy_12_4(void **linker) {
    return simulation_destroy(*linker, US);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    simulation_charge(5 * MS);
    return 0;
}

int cuMemCreate(void **handle, size_t bytes, const struct memory_properties *properties,
                uint64_t flags) {
    return simulation_create(handle, MS);
}

int cuMemRelease(void *handle) {
    return simulation_destroy(handle, US);
}

int cuMemMap(void *address, size_t bytes, size_t offset, void *handle, uint64_t flags) {
    return 0;
}

int cuMemUnmap(void *address, size_t bytes) {
    return 0;
}

int cudaMemPoolCreate(void **pool, const struct memory_properties *properties) {
    return simulation_create(pool, US);
}

int cudaMallocFromPoolAsync(void **pointer, size_t bytes, void *pool, void *stream) {
    return (*pointer = calloc(1, bytes)) ? 0 : OUT_OF_MEMORY;
}

int cudaDeviceReset(void) {
    return 0;
}

int cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + 511) / 512 * 512;
    return simulation_create(pointer, US);
}

int cudaMallocArray(void **array, const int channel_bits[5], size_t width, size_t height,
                    unsigned flags) {
    return simulation_create(array, US);
}

int cudaFreeArray(void *array) {
    return simulation_destroy(array, US);
}
// NOLINTEND(misc-unused-parameters)
