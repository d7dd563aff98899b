/* The stand-in runtime. Like the real one, it reaches the driver through handed-out pointers. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#ifdef STANDIN_HAS_TOOLKIT
#include <driver_types.h>
#endif

#include "simulation.h"

#define DEVICE_NAME "simulated GPU"

enum { BYTES_PER_NS = 14, PINNED_BYTES_PER_NS = 52, VERSION = 12040, MAX_PINNED = 64 };
enum { POOL_RELEASE_THRESHOLD = 4 };

static struct {
    __typeof__(cuDeviceGetAttribute) *attribute;
    __typeof__(cuCtxSynchronize) *synchronize;
    __typeof__(cuMemGetInfo_v2) *memory_info;
    __typeof__(cuMemAlloc_v2) *allocate;
    __typeof__(cuMemFree_v2) *release;
    __typeof__(cuLaunchKernel) *launch;
} functions;

static _Thread_local int last_error;
static void *pinned[MAX_PINNED], *driver_kernel;
static bool pool_keeps_memory, pool_has_memory;

/* The shim knows a static runtime by these imports. */
void *const standin_imports[] = {dlvsym, mkfifo, shm_open};

static void load_driver(void) {
    __typeof__(cuGetProcAddress_v2) *find =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    __typeof__(cuInit) *initialise;
    find("cuGetProcAddress", (void **)&find, VERSION, 0, NULL);
    find("cuInit", (void **)&initialise, VERSION, 0, NULL);
    find("cuDeviceGetAttribute", (void **)&functions.attribute, VERSION, 0, NULL);
    find("cuCtxSynchronize", (void **)&functions.synchronize, VERSION, 0, NULL);
    find("cuMemGetInfo", (void **)&functions.memory_info, VERSION, 0, NULL);
    find("cuMemAlloc", (void **)&functions.allocate, VERSION, 0, NULL);
    find("cuMemFree", (void **)&functions.release, VERSION, 0, NULL);
    find("cuLaunchKernel", (void **)&functions.launch, VERSION, 0, NULL);
    initialise(0);
}

static __typeof__(functions) *driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return &functions;
}

static int noted(int status) {
    last_error = status ? status : last_error;
    return status;
}

int cudaGetLastError(void) {
    int status = last_error;
    last_error = 0;
    return status;
}

const char *cudaGetErrorString(int error) {
    return error ? "a simulated error" : "no error";
}

int cudaRuntimeGetVersion(int *version) {
    *version = VERSION;
    return 0;
}

int cudaGetDevice(int *device) {
    driver();
    return cuCtxGetDevice(device);
}

int cudaSetDevice(int device) {
    void *context;
    if (device < 0 || device >= STANDIN_DEVICES)
        return noted(INVALID_DEVICE);
    cuDevicePrimaryCtxRetain(&context, device);
    return cuCtxSetCurrent(context);
}

int cudaDeviceGetAttribute(int *value, int attribute, int device) {
    return noted(driver()->attribute(value, attribute, device));
}

/* The five queries of CUDA 12, each from a place of its own. */
static __attribute__((noinline)) int refresh_slow_fields(int device) {
    __typeof__(cuDeviceGetAttribute) *ask = driver()->attribute;
    int value;
    return ask(&value, KERNEL_EXEC_TIMEOUT, device) | ask(&value, COMPUTE_MODE, device) |
           ask(&value, CLOCK_RATE, device) | ask(&value, MEMORY_CLOCK_RATE, device) |
           ask(&value, SINGLE_TO_DOUBLE_PRECISION_RATIO, device);
}

/* The layout differs between versions of CUDA, but each begins with the name. A program that reads
 * any other field was built with a toolkit's headers, and then so was the stand-in. */
static void describe_device(void *properties) {
#ifdef STANDIN_HAS_TOOLKIT
    *(struct cudaDeviceProp *)properties =
        (struct cudaDeviceProp){.name = DEVICE_NAME,
                                .sharedMemPerBlock = 48 << 10,
                                .multiProcessorCount = STANDIN_MULTIPROCESSORS};
#else
    memcpy(properties, DEVICE_NAME, sizeof DEVICE_NAME);
#endif
}

int cudaGetDeviceProperties(void *properties, int device) {
    static const char *volatile reported_name; /* The real one tells NVIDIA's tools its name. */
    reported_name = "cudaGetDeviceProperties_v2";
    (void)reported_name;
    int status = refresh_slow_fields(device);
    describe_device(properties);
    return noted(status);
}

int cudaGetDeviceProperties_v2(void *properties, int device)
    __attribute__((alias("cudaGetDeviceProperties")));

int cudaDeviceSetLimit(int limit, size_t value) {
    (void)limit, (void)value;
    simulation_charge(100 * US);
    return 0;
}

int cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    return noted(driver()->memory_info(free_bytes, total_bytes));
}

int cudaMalloc(void **pointer, size_t bytes) {
    return noted(driver()->allocate(pointer, bytes));
}

int cudaFree(void *pointer) {
    return noted(driver()->release(pointer));
}

static bool replace_pinned(const void *old, void *replacement) {
    for (size_t i = 0; i < MAX_PINNED; i++) {
        if (pinned[i] == old) {
            pinned[i] = replacement;
            return true;
        }
    }
    return false;
}

int cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
    (void)flags;
    simulation_charge(MS + bytes / BYTES_PER_NS);
    return noted(replace_pinned(NULL, pointer) ? 0 : OUT_OF_MEMORY);
}

int cudaHostUnregister(void *pointer) {
    simulation_charge(600 * US);
    return noted(replace_pinned(pointer, NULL) ? 0 : INVALID_VALUE);
}

int cudaMallocHost(void **pointer, size_t bytes) {
    return (*pointer = calloc(1, bytes)) ? cudaHostRegister(*pointer, bytes, 0)
                                         : noted(OUT_OF_MEMORY);
}

int cudaFreeHost(void *pointer) {
    int status = cudaHostUnregister(pointer);
    free(pointer);
    return status;
}

int cudaMemPoolSetAttribute(void *pool, int attribute, void *value) {
    (void)pool;
    pool_keeps_memory = attribute == POOL_RELEASE_THRESHOLD && *(uint64_t *)value;
    return 0;
}

int cudaMallocAsync(void **pointer, size_t bytes, void *stream) {
    (void)bytes, (void)stream;
    uint64_t ns = pool_has_memory ? US : 110 * US;
    pool_has_memory = true;
    return simulation_create(pointer, ns);
}

int cudaFreeAsync(void *pointer, void *stream) {
    (void)stream;
    return simulation_destroy(pointer, US);
}

static int copy_and_wait(void *to, const void *from, size_t bytes, int kind, void *stream) {
    simulation_queue(stream, (struct piece){"[copy]", bytes / BYTES_PER_NS});
    simulation_wait_for_stream(stream);
    simulation_charge(kind == COPY_TO_HOST ? 5 * US : 3 * US);
    if (kind != COPY_DEFAULT) /* Its tests use device memory that cannot be read. */
        memcpy(to, from, bytes);
    return 0;
}

int cudaMemcpy(void *to, const void *from, size_t bytes, int kind) {
    return copy_and_wait(to, from, bytes, kind, NULL);
}

int cudaMemcpy_ptds(void *to, const void *from, size_t bytes, int kind)
    __attribute__((alias("cudaMemcpy")));

int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind, void *stream) {
    void *host = kind == COPY_TO_HOST ? to : (void *)from;
    if (kind != COPY_ON_DEVICE && !replace_pinned(host, host))
        return copy_and_wait(to, from, bytes, kind, stream);
    simulation_charge(3 * US);
    simulation_queue(stream, (struct piece){"[copy]", bytes / PINNED_BYTES_PER_NS});
    return 0;
}

void standin_set_driver_kernel(void *kernel) {
    driver_kernel = kernel;
}

int cudaLaunchKernel(const void *function, struct dimensions grid, struct dimensions block,
                     void **parameters, size_t shared_bytes, void *stream) {
    (void)function; /* Without a name from the driver, the reporter falls back on this symbol. */
    return noted(driver()->launch(driver_kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                  (unsigned)shared_bytes, stream, NULL, parameters));
}

int cudaFuncSetAttribute(const void *function, int attribute, int value) {
    (void)function, (void)attribute, (void)value;
    simulation_charge(300);
    return 0;
}

int cudaDeviceSynchronize(void) {
    pool_has_memory &= pool_keeps_memory;
    return noted(driver()->synchronize());
}

int cudaStreamSynchronize(void *stream) {
    pool_has_memory &= pool_keeps_memory;
    return noted(cuStreamSynchronize(stream));
}

int cudaStreamQuery(void *stream) {
    return cuStreamQuery(stream);
}

int cudaStreamCreate(void **stream) {
    return cuStreamCreate(stream, 0);
}

int cudaStreamCreateWithFlags(void **stream, unsigned flags) {
    return cuStreamCreate(stream, flags);
}

int cudaStreamDestroy(void *stream) {
    return cuStreamDestroy_v2(stream);
}

int cudaStreamWaitEvent(void *stream, void *event, unsigned flags) {
    return cuStreamWaitEvent(stream, event, flags);
}

int cudaEventCreate(void **event) {
    return cuEventCreate(event, 0);
}

int cudaEventDestroy(void *event) {
    return cuEventDestroy_v2(event);
}

int cudaEventRecord(void *event, void *stream) {
    return cuEventRecord(event, stream);
}

int cudaEventSynchronize(void *event) {
    return cuEventSynchronize(event);
}

int cudaStreamBeginCapture(void *stream, int mode) {
    return cuStreamBeginCapture_v2(stream, mode);
}

int cudaStreamEndCapture(void *stream, void **graph) {
    return noted(cuStreamEndCapture(stream, graph));
}

int cudaGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) {
    return cuGraphInstantiateWithFlags(executable, graph, flags);
}

int cudaGraphLaunch(void *executable, void *stream) {
    return cuGraphLaunch(executable, stream);
}

int cudaGraphExecDestroy(void *executable) {
    return cuGraphExecDestroy(executable);
}

int cudaGraphAddKernelNode(void **node, void *graph, void *after, size_t count,
                           const struct kernel_node *kernel) {
    return cuGraphAddKernelNode_v2(node, graph, after, count, kernel);
}

int cudaMemset(void *to, int value, size_t bytes) {
    return cudaMemsetAsync(to, value, bytes, NULL);
}

int cudaMemsetAsync(void *to, int value, size_t bytes, void *stream) {
    (void)to, (void)value, (void)bytes;
    simulation_charge(3 * US);
    simulation_queue(stream, (struct piece){"[fill]", 2 * US});
    return 0;
}
