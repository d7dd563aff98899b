/* Steps whose GPU is busy with the wrong things: SCENARIO [WORD...] */
#include "host.h"
#include "products.h"

enum { STEPS = 50 };

static char **words;

static unsigned number(int index) {
    return (unsigned)strtoul(words[index], NULL, 10);
}

#define LAUNCH(name, blocks, threads, shared_bytes, us, stream)                                    \
    (standin_set_kernel_ns(1000 * (uint64_t)(us)),                                                 \
     cuLaunchKernel(standin_kernel(name), blocks, 1, 1, threads, 1, 1, shared_bytes, stream, NULL, \
                    NULL))

/* BLOCKS THREADS REGISTERS SHARED_BYTES MICROSECONDS, beside a millisecond of other work */
static void own_kernel(void) {
    for (int i = 0; i < STEPS; i++) {
        standin_set_kernel_needs((int)number(2), 0);
        LAUNCH("relax", number(0), number(1), number(3), number(4), NULL); // site: own
        standin_set_kernel_needs(32, 0);
        cudnnBackendExecute("other", 1000 * UINT64_C(1000));
        cudaDeviceSynchronize();
    }
}

static void side_by_side(void) {
    void *streams[4];
    for (size_t i = 0; i < 4; i++)
        cudaStreamCreateWithFlags(&streams[i], 1);
    for (int i = 0; i < STEPS; i++) {
        for (size_t j = 0; j < 4; j++)
            LAUNCH("relax", 30, 256, 0, 2000, streams[j]);
        cudaDeviceSynchronize();
    }
}

/* KERNEL MICROSECONDS..., of which the last two are a norm's at another line */
static void convolutions(void) {
    for (int i = 0; i < STEPS; i++) {
        int word = 0;
        for (; words[word + 2]; word += 2)
            cudnnBackendExecute(words[word], 1000 * (uint64_t)number(word + 1)); // site: conv
        cudnnBackendExecute(words[word], 1000 * (uint64_t)number(word + 1));
        cudaDeviceSynchronize();
    }
}

/* M N K MATH_MODE, beside MICROSECONDS of other work */
static void sgemm(void) {
    int handle, m = (int)number(0), n = (int)number(1), k = (int)number(2);
    cublasSetMathMode(&handle, (int)number(3));
    for (int i = 0; i < STEPS; i++) {
        cublasSgemm_v2(&handle, 0, 0, m, n, k, 0, 0, m, 0, k, 0, 0, m); // site: sgemm
        LAUNCH("other", 4096, 256, 0, number(4), NULL);
        cudaDeviceSynchronize();
    }
}

/* pageable or pinned */
static void download(void) {
    enum { BYTES = 16 << 20 };
    void *device, *host = NULL;
    REQUIRE(!cudaMalloc(&device, BYTES));
    if (strcmp(words[0], "pinned") == 0)
        cudaMallocHost(&host, BYTES);
    else
        host = malloc(BYTES);
    for (int i = 0; i < STEPS; i++) {
        LAUNCH("smooth", 4096, 256, 0, 500, NULL);
        cudaMemcpy(host, device, BYTES, COPY_TO_HOST); // site: download
    }
    exit(0);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {
        {"own", own_kernel}, {"streams", side_by_side}, {"convolutions", convolutions},
        {"sgemm", sgemm},    {"download", download},    {0}};
    REQUIRE(count > 1);
    words = arguments + 2;
    standin_describe_device();
    return run_scenario(scenarios, arguments[1]);
}
