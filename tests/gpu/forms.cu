/* Takes 40 steps with one of CUDA's less common ways to copy, or to order work. */
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>

#define MUST(call) must((call), #call)

namespace {

constexpr size_t BYTES = 1 << 20, WIDTH = 4096, ROWS = 16, DEPTH = BYTES / WIDTH / ROWS;
constexpr unsigned KERNEL_NS = 1000 * 1000, GREEN_MULTIPROCESSORS = 16;

using step = std::function<void()>;

cudaStream_t first, second;
cudaEvent_t event;
char *host, *device;

void must(int status, const char *call) {
    if (status) {
        fprintf(stderr, "%s failed with %d\n", call, status);
        exit(1);
    }
}

__device__ unsigned long long now_ns() {
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__global__ void spin() {
    for (unsigned long long end = now_ns() + KERNEL_NS; now_ns() < end;)
        continue;
}

step batch() {
    return [] {
        void *to[] = {device, device + BYTES / 2};
        const void *from[] = {host, host + BYTES / 2};
        size_t sizes[] = {BYTES / 2, BYTES / 2}, index = 0;
        cudaMemcpyAttributes how = {};
        how.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
        MUST(cudaMemcpyBatchAsync(to, from, sizes, 2, &how, &index, 1, second));
    };
}

step array() {
    cudaMemcpy3DParms copy = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
    copy.extent = make_cudaExtent(WIDTH / sizeof(float4), ROWS, DEPTH);
    copy.srcPtr = make_cudaPitchedPtr(host, WIDTH, WIDTH, ROWS);
    copy.kind = cudaMemcpyHostToDevice;
    MUST(cudaMalloc3DArray(&copy.dstArray, &format, copy.extent));
    return [copy] { MUST(cudaMemcpy3DAsync(&copy, second)); };
}

step pitched() {
    CUDA_MEMCPY2D copy;
    memset(&copy, 0, sizeof copy);
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = reinterpret_cast<CUdeviceptr>(device);
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = host;
    copy.srcPitch = copy.dstPitch = copy.WidthInBytes = WIDTH;
    copy.Height = BYTES / WIDTH;
    return [copy] { MUST(cuMemcpy2DAsync(&copy, second)); };
}

step unordered() {
    return [] {
        spin<<<1, 32, 0, first>>>();
        spin<<<1, 32, 0, second>>>();
    };
}

step graph_event() {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    MUST(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    spin<<<1, 32, 0, first>>>();
    MUST(cudaEventRecordWithFlags(event, first, cudaEventRecordExternal));
    MUST(cudaStreamEndCapture(first, &graph));
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    return [executable] {
        MUST(cudaGraphLaunch(executable, first));
        MUST(cudaStreamWaitEvent(second, event));
        spin<<<1, 32, 0, second>>>();
    };
}

step context_event() {
    CUcontext context;
    MUST(cuCtxGetCurrent(&context));
    return [context] {
        spin<<<1, 32, 0, first>>>();
        MUST(cuCtxRecordEvent(context, event));
        MUST(cudaStreamWaitEvent(second, event));
        spin<<<1, 32, 0, second>>>();
    };
}

/* Two blocks for each of its multiprocessors, which would be too few for the whole device. */
step green() {
    CUdevResource all, share;
    CUdevResourceDesc description;
    CUgreenCtx context;
    CUstream stream;
    unsigned count = 1;
    MUST(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    MUST(cuDevSmResourceSplitByCount(&share, &count, &all, nullptr, 0, GREEN_MULTIPROCESSORS));
    MUST(cuDevResourceGenerateDesc(&description, &share, 1));
    MUST(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    MUST(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0));
    return [context, stream] {
        spin<<<2 * GREEN_MULTIPROCESSORS, 32, 0, stream>>>();
        MUST(cuGreenCtxRecordEvent(context, event));
        MUST(cudaStreamWaitEvent(second, event));
        spin<<<256, 32, 0, second>>>();
    };
}

} // namespace

int main(int count, char **arguments) {
    const std::map<std::string, step (*)()> forms = {{"batch", batch},
                                                     {"array", array},
                                                     {"pitched", pitched},
                                                     {"unordered", unordered},
                                                     {"graph-event", graph_event},
                                                     {"context-event", context_event},
                                                     {"green", green}};
    MUST(count != 2 || !forms.count(arguments[1]));
    MUST(cudaMallocHost(&host, BYTES));
    MUST(cudaMalloc(&device, BYTES));
    MUST(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    MUST(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    step take_step = forms.at(arguments[1])();
    for (int i = 0; i < 40; i++) {
        nvtxRangePushA("step");
        take_step();
        MUST(cudaStreamSynchronize(second));
        nvtxRangePop();
    }
    MUST(cudaDeviceSynchronize());
    return 0;
}
