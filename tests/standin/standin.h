/* A stand-in for CUDA, for machines without a GPU. It runs no kernels. Its calls take about as long
 * as an H100's do under CUDA 12, and a simulated device is busy for a while after each launch.
 *
 * The functions are declared here with plain types, so that one test program can be linked with the
 * stand-in or with any version of the real runtime.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STANDIN_MULTIPROCESSORS = 132, STANDIN_DEVICES = 16 };
enum { COPY_TO_DEVICE = 1, COPY_TO_HOST, COPY_ON_DEVICE };
enum {
    SHARED_MEMORY_PER_BLOCK = 8,
    CLOCK_RATE = 13,
    MULTIPROCESSOR_COUNT = 16,
    MEMORY_CLOCK_RATE = 36
};

struct dimensions {
    unsigned x, y, z;
};

/* Controls. */
void standin_spend_ns(uint64_t ns);
void standin_set_kernel_ns(uint64_t ns);  /* how long later launches keep the device busy */
void standin_set_slowness(double factor); /* of all later calls; 0 makes them free */
void standin_during_next_sync(void (*callback)(void));
void standin_set_driver_kernel(void *kernel); /* what cudaLaunchKernel passes to the driver */

/* The driver. A kernel's handle is its name. */
int cuInit(unsigned flags);
int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *result);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuCtxGetDevice(int *device);
int cuCtxSynchronize(void);
int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes);
int cuMemAlloc_v2(void **pointer, size_t bytes);
int cuMemFree_v2(void *pointer);
int cuModuleLoadData(void **module, const void *image);
int cuModuleUnload(void *module);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuFuncGetName(const char **name, void *function);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **parameters, void **extra);

/* The runtime. */
int cudaGetDeviceProperties(void *properties, int device);
int cudaGetDeviceProperties_v2(void *properties, int device);
int cudaDeviceGetAttribute(int *value, int attribute, int device);
int cudaRuntimeGetVersion(int *version);
int cudaGetDevice(int *device);
int cudaSetDevice(int device);
int cudaGetLastError(void);
const char *cudaGetErrorString(int error);
int cudaDeviceSetLimit(int limit, size_t value);
int cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
int cudaMalloc(void **pointer, size_t bytes);
int cudaFree(void *pointer);
int cudaMallocHost(void **pointer, size_t bytes);
int cudaFreeHost(void *pointer);
int cudaHostRegister(void *pointer, size_t bytes, unsigned flags);
int cudaHostUnregister(void *pointer);
int cudaMallocAsync(void **pointer, size_t bytes, void *stream);
int cudaFreeAsync(void *pointer, void *stream);
int cudaMemPoolSetAttribute(void *pool, int attribute, void *value);
int cudaMemcpy(void *to, const void *from, size_t bytes, int kind);
int cudaMemcpy_ptds(void *to, const void *from, size_t bytes, int kind);
int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind, void *stream);
int cudaLaunchKernel(const void *function, struct dimensions grid, struct dimensions block,
                     void **parameters, size_t shared_bytes, void *stream);
int cudaFuncSetAttribute(const void *function, int attribute, int value);
int cudaDeviceSynchronize(void);
int cudaStreamSynchronize(void *stream);
int cudaStreamQuery(void *stream);
int cudaStreamCreate(void **stream);
int cudaStreamDestroy(void *stream);
int cudaEventCreate(void **event);
int cudaEventDestroy(void *event);
int cudaGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags);
int cudaGraphExecDestroy(void *executable);

/* The libraries. */
int cublasCreate_v2(void **handle);
int cublasDestroy_v2(void *handle);
int cudnnCreate(void **handle);
int cudnnDestroy(void *handle);
int cusolverDnCreate(void **handle);
int cusolverDnDestroy(void *handle);
int cufftPlan1d(int *plan, int size, int type, int batch);
int cufftDestroy(int plan);
int nvrtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names);
int nvrtcCompileProgram(void *program, int option_count, const char *const *options);
int nvrtcDestroyProgram(void **program);
int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlDeviceGetMemoryInfo(void *device, void *memory);

#ifdef __cplusplus
}
#endif
