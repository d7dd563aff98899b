/* A CUDA that hands out handles and does nothing else, but for a GPU on which all work takes turns.
 * A kernel's handle points to its time in microseconds. Weak stubs stand in for the rest. */
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

const int cudaspy_simulated = 1;

enum { NOT_READY = 600, GRAPH_US = 4000, MULTIPROCESSORS = 132, GREEN_MULTIPROCESSORS = 16 };

static struct handle {
    int64_t time_ns;
    struct handle *green;
    bool is_capturing;
    int multiprocessors; /* of a context that has only a share */
} handles[8192], *next = handles, *primary = handles;
static int64_t busy_until_ns;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int work(int64_t us) {
    busy_until_ns = (busy_until_ns > now_ns() ? busy_until_ns : now_ns()) + us * 1000;
    return 0;
}

static bool is_handle(const struct handle *handle) {
    return handle >= handles && handle <= next;
}

#define MAKES(name)                                                                                \
    int name(struct handle **made) {                                                               \
        *made = ++next;                                                                            \
        return 0;                                                                                  \
    }
#define WAITS(name)                                                                                \
    int name(void) {                                                                               \
        while (now_ns() < busy_until_ns)                                                           \
            continue;                                                                              \
        return 0;                                                                                  \
    }

MAKES(cudaStreamCreateWithFlags)
MAKES(cudaEventCreate)
MAKES(cuEventCreate)
MAKES(cudaMallocArray)
MAKES(cudaMallocMipmappedArray)
MAKES(cudaGetMipmappedArrayLevel)
MAKES(cuArray3DCreate_v2)
MAKES(cudaGraphCreate)
MAKES(cudaGraphInstantiate)
MAKES(cudaGraphAddNode)
MAKES(cudaGraphAddEventRecordNode)
MAKES(cudaGraphAddEventWaitNode)
MAKES(cuGreenCtxCreate)
MAKES(cudaGreenCtxCreate)
WAITS(cudaStreamSynchronize)
WAITS(cudaExecutionCtxSynchronize)

int cuGreenCtxStreamCreate(struct handle **stream, struct handle *green) {
    (*stream = ++next)->green = green;
    return 0;
}

int cudaExecutionCtxStreamCreate(struct handle **stream, struct handle *green) {
    (*stream = ++next)->green = green;
    return 0;
}

int cudaStreamBeginCapture(struct handle *stream) {
    stream->is_capturing = true;
    return 0;
}

int cudaStreamBeginRecaptureToGraph(struct handle *stream) {
    stream->is_capturing = true;
    return 0;
}

int cudaStreamEndCapture(struct handle *stream, struct handle **graph) {
    stream->is_capturing = false;
    *graph = *graph ? *graph : ++next;
    return 0;
}

int cuStreamIsCapturing(const struct handle *stream, int *is_capturing) {
    *is_capturing = is_handle(stream) && stream->is_capturing;
    return 0;
}

int cudaLaunchKernelExC(struct handle *const *config, const int *us) {
    enum { STREAM_AT = 4 };
    return config[STREAM_AT] && config[STREAM_AT]->is_capturing ? 0 : work(*us);
}

int cudaGraphLaunch(void) {
    return work(GRAPH_US);
}

int cuCtxCreate_v4(struct handle **context, int *const *affinities) {
    (*context = primary = ++next)->multiprocessors = affinities[0][1];
    return 0;
}

int cuCtxSetCurrent(struct handle *context) {
    primary = context;
    return 0;
}

int cuCtxGetCurrent(struct handle **context) {
    *context = primary;
    return 0;
}

int cuCtxGetId(const struct handle *context, int64_t *id) {
    *id = context - handles;
    return 0;
}

int cuCtxGetDevice(int *device) {
    return *device = 0;
}

int cuStreamGetGreenCtx(const struct handle *stream, struct handle **green) {
    *green = is_handle(stream) ? stream->green : NULL;
    return 0;
}

int cuStreamGetCtx(const struct handle *stream, struct handle **context) {
    *context = is_handle(stream) && stream->green ? stream->green : primary;
    return 0;
}

int cuStreamGetCtx_v2(const struct handle *stream, struct handle **context, struct handle **green) {
    *context = primary;
    return cuStreamGetGreenCtx(stream, green);
}

int cuDeviceGetAttribute(int *value) {
    *value = primary->multiprocessors ? primary->multiprocessors : MULTIPROCESSORS;
    return 0;
}

int cuGreenCtxGetDevResource(const struct handle *green, uint32_t *resource) {
    enum { SM_COUNT_AT = 24 };
    resource[SM_COUNT_AT] = GREEN_MULTIPROCESSORS;
    return !green;
}

int cuEventRecord(struct handle *event) {
    work(0);
    event->time_ns = busy_until_ns;
    return 0;
}

int cuEventQuery(const struct handle *event) {
    return event->time_ns > now_ns() ? NOT_READY : 0;
}

int cuEventElapsedTime(float *ms, const struct handle *start, const struct handle *end) {
    *ms = (float)(end->time_ns - start->time_ns) / 1e6F;
    return 0;
}
