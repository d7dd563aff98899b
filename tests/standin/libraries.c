/* Stand-ins for the costly calls of cuBLAS, cuDNN, cuSOLVER, cuFFT, NVRTC and NVML. */
#include <stdatomic.h>

#include "simulation.h"

/* As in the real library, making a handle allocates and frees through the runtime. */
int cublasCreate_v2(void **handle) {
    void *workspace;
    cudaMalloc(&workspace, 1024);
    cudaFree(workspace);
    return simulation_create(handle, 300 * US);
}

int cublasDestroy_v2(void *handle) {
    return simulation_destroy(handle, 100 * US);
}

int cudnnCreate(void **handle) {
    return simulation_create(handle, MS);
}

int cudnnDestroy(void *handle) {
    return simulation_destroy(handle, 100 * US);
}

int cusolverDnCreate(void **handle) {
    return simulation_create(handle, 150 * MS);
}

int cusolverDnDestroy(void *handle) {
    return simulation_destroy(handle, 100 * US);
}

int cufftPlan1d(int *plan, int size, int type, int batch) {
    static atomic_int plans;
    (void)size, (void)type, (void)batch;
    simulation_charge(500 * US);
    *plan = ++plans;
    return 0;
}

int cufftDestroy(int plan) {
    simulation_charge(50 * US);
    return plan ? 0 : INVALID_VALUE;
}

int nvrtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names) {
    (void)source, (void)name, (void)header_count, (void)headers, (void)header_names;
    return simulation_create(program, US);
}

int nvrtcCompileProgram(void *program, int option_count, const char *const *options) {
    (void)program, (void)option_count, (void)options;
    simulation_charge(5 * MS);
    return 0;
}

int nvrtcDestroyProgram(void **program) {
    return simulation_destroy(*program, US);
}

int nvmlInit_v2(void) {
    simulation_charge(6 * MS);
    return 0;
}

int nvmlShutdown(void) {
    simulation_charge(2 * MS);
    return 0;
}

int nvmlDeviceGetMemoryInfo(void *device, void *memory) {
    (void)device, (void)memory;
    simulation_charge(10 * US);
    return 0;
}
