/* Loops whose kernels spin for a known time, and add that up: spinning SHAPE, or nothing for the
 * list of shapes. It prints the nanoseconds spun. */
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

namespace {

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): most rows leave the last fields out
struct shape {
    const char *name;
    int rounds, kernels, us; /* The last is of each kernel. */
    int host_us;             /* between two rounds */
    bool waits;
    int long_period = 0; /* Every so many rounds, a kernel takes a hundred times as long. */
    bool is_graph = false;
    int streams = 1, threads = 1;
    size_t bytes = 0; /* copied up and down in each round */
    bool is_pinned = false;
};

// clang-format off
const shape shapes[] = {
    {"tiny",             4000, 8,  1,   0,   false},
    {"tiny-waited",      4000, 1,  2,   0,   true},
    {"tiny-paced",       2000, 4,  3,   40,  false},
    {"short",            2000, 6,  10,  0,   true},
    {"short-paced",      2000, 1,  20,  60,  false},
    {"long",             200,  2,  500, 300, true},
    {"rarely-long",      2000, 1,  10,  0,   true,  25},
    {"often-long",       600,  1,  10,  0,   true,  3},
    {"long-unwaited",    1500, 1,  5,   200, false, 10},
    {"graph",            3000, 2,  10,  0,   true,  0, true},
    {"graph-paced",      2000, 2,  10,  60,  false, 0, true},
    {"graph-of-many",    500,  200, 1,  0,   true,  0, true},
    {"graph-few-times",  12,   14, 5,   200, true,  0, true},
    {"graph-branches",   1000, 8,  20,  30,  true,  0, true, 4},
    {"streams",          1000, 8,  30,  50,  true,  0, false, 4},
    {"threads",          1000, 3,  20,  100, true,  0, false, 1, 4},
    {"pageable-4-bytes", 3000, 1,  10,  0,   true,  0, false, 1, 1, 4},
    {"pageable-256-KiB", 1000, 1,  30,  0,   true,  0, false, 1, 1, 256 << 10},
    {"pageable-1-MiB",   500,  1,  50,  0,   true,  0, false, 1, 1, 1 << 20},
    {"pageable-3-MiB",   200,  1,  200, 0,   true,  0, false, 1, 1, 3 << 20},
    {"pageable-16-MiB",  60,   1,  500, 0,   true,  0, false, 1, 1, 16 << 20},
    {"pinned-4-KiB",     3000, 1,  10,  0,   true,  0, false, 1, 1, 4 << 10, true},
    {"pinned-1-MiB",     1000, 1,  30,  50,  true,  0, false, 1, 1, 1 << 20, true},
};
// clang-format on

__device__ unsigned long long spun_ns;

__device__ unsigned long long gpu_now_ns() {
    unsigned long long ns = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__global__ void spin(int us) {
    unsigned long long start_ns = gpu_now_ns(), ns = 0;
    while ((ns = gpu_now_ns() - start_ns) < 1000ULL * us) {
    }
    atomicAdd(&spun_ns, ns);
}

void work_on_host(int us) {
    auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(us);
    while (std::chrono::steady_clock::now() < end) {
    }
}

void queue_kernels(const shape &how, const std::vector<cudaStream_t> &streams, cudaEvent_t event,
                   int us) {
    for (size_t i = 1; i < streams.size(); i++) {
        cudaEventRecord(event, streams[0]);
        cudaStreamWaitEvent(streams[i], event);
    }
    for (int kernel = 0; kernel < how.kernels; kernel++)
        spin<<<1, 1, 0, streams[kernel % streams.size()]>>>(us);
    for (size_t i = 1; i < streams.size(); i++) {
        cudaEventRecord(event, streams[i]);
        cudaStreamWaitEvent(streams[0], event);
    }
}

void run(const shape &how) {
    std::vector<cudaStream_t> streams(how.streams);
    for (cudaStream_t &stream : streams)
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEvent_t event = nullptr;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    std::vector<char> pageable(how.bytes + 1);
    void *host = pageable.data(), *device = nullptr;
    cudaMalloc(&device, how.bytes + 1);
    if (how.is_pinned)
        cudaMallocHost(&host, how.bytes);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    if (how.is_graph) {
        cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
        queue_kernels(how, streams, event, how.us);
        cudaStreamEndCapture(streams[0], &graph);
        cudaGraphInstantiate(&executable, graph, 0);
    }
    for (int round = 1; round <= how.rounds; round++) {
        if (how.bytes && how.is_pinned)
            cudaMemcpyAsync(device, host, how.bytes, cudaMemcpyHostToDevice, streams[0]);
        else if (how.bytes)
            cudaMemcpy(device, host, how.bytes, cudaMemcpyHostToDevice);
        bool is_long = how.long_period && round % how.long_period == 0;
        if (how.is_graph)
            cudaGraphLaunch(executable, streams[0]);
        else
            queue_kernels(how, streams, event, is_long ? 100 * how.us : how.us);
        if (how.bytes)
            cudaMemcpyAsync(host, device, how.bytes, cudaMemcpyDeviceToHost, streams[0]);
        if (how.waits)
            cudaStreamSynchronize(streams[0]);
        work_on_host(how.host_us);
    }
    cudaStreamSynchronize(streams[0]);
}

} // namespace

int main(int count, char **arguments) {
    for (const shape &how : shapes) {
        if (count < 2)
            puts(how.name);
        if (count < 2 || strcmp(arguments[1], how.name) != 0)
            continue;
        std::vector<std::thread> threads(how.threads);
        for (std::thread &thread : threads)
            thread = std::thread(run, how);
        for (std::thread &thread : threads)
            thread.join();
        unsigned long long ns = 0;
        cudaError_t status = cudaMemcpyFromSymbol(&ns, spun_ns, sizeof ns);
        printf("SPUN %llu\n", ns);
        return status != cudaSuccess;
    }
    return count > 1;
}
