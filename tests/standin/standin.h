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
enum { COPY_TO_DEVICE = 1, COPY_TO_HOST, COPY_ON_DEVICE, COPY_DEFAULT };
enum {
    SHARED_MEMORY_PER_BLOCK = 8,
    CLOCK_RATE = 13,
    MULTIPROCESSOR_COUNT = 16,
    MEMORY_CLOCK_RATE = 36
};

struct dimensions {
    unsigned x, y, z;
};

struct ipc_handle {
    char bytes[64];
};

/* As much of a pool's or an allocation's as the shim reads. */
struct memory_properties {
    int type, handle_types, location_type, location_id;
    char rest[16];
};

/* As much of a kernel node's parameters as the shim reads. */
struct kernel_node {
    const void *function, *rest[6], *kernel;
};

/* Controls. */
void standin_spend_ns(uint64_t ns);
void standin_set_kernel_ns(uint64_t ns);  /* how long later launches keep the device busy */
void standin_set_slowness(double factor); /* of all later calls; 0 makes them free */
uint64_t standin_work_ns(void);           /* how much work the device has been given */
uint64_t standin_event_records(void);
void standin_during_next_sync(void (*callback)(void));
void standin_set_driver_kernel(void *kernel); /* what cudaLaunchKernel passes to the driver */

/* The driver's handle for a kernel of that name. */
void *standin_kernel(const char *name);

/* From now on, its clocks and its compute capability are those of an H100. */
void standin_describe_device(void);

/* From now on, launches and waits fail. With a function, an assertion in it has failed. */
void standin_fault(int status, const char *function, const char *file);

/* What the driver says that every kernel needs. */
void standin_set_kernel_needs(int registers, int shared_bytes);

/* The driver. A kernel's handle is its name. */
int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *result);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceGetUuid_v2(char uuid[16], int device);
int cuCtxGetDevice(int *device);
int cuCtxSynchronize(void);
int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes);
int cuMemAlloc_v2(void **pointer, size_t bytes);
int cuMemFree_v2(void *pointer);
int cuModuleLoadData(void **module, const void *image);
int cuModuleUnload(void *module);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuFuncGetName(const char **name, void *function);
int cuFuncGetAttribute(int *value, int attribute, void *function);
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads,
                                                size_t shared_bytes);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **parameters, void **extra);
int cuStreamCreate(void **handle, unsigned flags);
int cuStreamDestroy_v2(void *stream);
int cuStreamQuery(void *stream);
int cuEventCreate(void **event, unsigned flags);
int cuEventDestroy_v2(void *event);
int cuEventRecord(void *event, void *stream);
int cuEventQuery(void *event);
int cuEventSynchronize(void *event);
int cuEventElapsedTime(float *ms, void *start, void *end);
int cuStreamWaitEvent(void *handle, void *event, unsigned flags);
int cuStreamIsCapturing(void *stream, int *status);
int cuThreadExchangeStreamCaptureMode(int *mode);
int cuStreamBeginCapture_v2(void *handle, int mode);
int cuStreamBeginCaptureToGraph(void *handle, void *graph, void *after, void *edges, size_t count,
                                int mode);
void *standin_graph_of_capture(void *handle); /* as cuStreamGetCaptureInfo gives it */
int cuStreamEndCapture(void *handle, void **graph);
int cuGraphCreate(void **graph, unsigned flags);
int cuGraphClone(void **clone, void *graph);
int cuGraphDestroy(void *graph);
int cuGraphAddKernelNode_v2(void **node, void *graph, void *after, size_t count,
                            const struct kernel_node *kernel);
int cuGraphAddChildGraphNode(void **node, void *graph, void *after, size_t count, void *child);
int cuGraphAddNode_v2(void **node, void *graph, void *after, void *edges, size_t count,
                      void *parameters);
int cuGraphDestroyNode(void *node);
int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags);
int cuGraphExecUpdate_v2(void *executable, void *graph, void *result);
int cuGraphNodeSetEnabled(void *executable, void *node, unsigned is_enabled);
int cuGraphLaunch(void *executable, void *stream);
int cuGraphExecDestroy(void *executable);
int cuStreamSynchronize(void *stream);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxGetCurrent(void **context);
int cuCtxGetId(void *context, unsigned long long *id);
int cuStreamGetCtx(void *stream, void **context);
int cuCtxSetCurrent(void *context);
int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);
int cuCtxCreate_v2(void **handle, unsigned flags, int device);
int cuCtxDestroy_v2(void *context);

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
int cudaStreamCreateWithFlags(void **stream, unsigned flags);
int cudaStreamWaitEvent(void *stream, void *event, unsigned flags);
int cudaEventRecord(void *event, void *stream);
int cudaEventSynchronize(void *event);
int cudaStreamBeginCapture(void *stream, int mode);
int cudaStreamEndCapture(void *stream, void **graph);
int cudaGraphLaunch(void *executable, void *stream);
int cudaGraphAddKernelNode(void **node, void *graph, void *after, size_t count,
                           const struct kernel_node *kernel);
int cudaMemset(void *to, int value, size_t bytes);
int cudaMemsetAsync(void *to, int value, size_t bytes, void *stream);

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

/* The stubs. */
int cudaIpcOpenMemHandle(void **pointer, struct ipc_handle handle, unsigned flags);
int cudaDeviceEnablePeerAccess(int peer, unsigned flags);
int cudaPointerGetAttributes(void *attributes, const void *pointer);
int cudaDeviceReset(void);
int cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
int cudaMallocArray(void **array, const int channel_bits[5], size_t width, size_t height,
                    unsigned flags);
int cudaFreeArray(void *array);
int cudaGraphDestroy(void *graph);
int cuModuleLoad(void **module, const char *path);
int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options,
                       void **values);
int cufftPlanMany(int *plan, int rank, int *sizes, int *in_sizes, int in_stride, int in_distance,
                  int *out_sizes, int out_stride, int out_distance, int type, int batch);
int __nvJitLinkCreate_12_4(void **linker, unsigned count, const char **options);
int __nvJitLinkAddData_12_4(void *linker, int type, const void *data, size_t size,
                            const char *name);
int __nvJitLinkComplete_12_4(void *linker);
int __nvJitLinkDestroy_12_4(void **linker);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device);
int cuMemCreate(void **handle, size_t bytes, const struct memory_properties *properties,
                uint64_t flags);
int cuMemRelease(void *handle);
int cuMemMap(void *address, size_t bytes, size_t offset, void *handle, uint64_t flags);
int cuMemUnmap(void *address, size_t bytes);
int cudaMemPoolCreate(void **pool, const struct memory_properties *properties);
int cudaMallocFromPoolAsync(void **pointer, size_t bytes, void *pool, void *stream);

#ifdef __cplusplus
}
#endif
