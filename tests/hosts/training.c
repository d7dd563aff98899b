/* A training loop, and its regressions: training STEPS [CHANGE...] */
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shapes.h"

enum { LAYERS = 12, WARM_UP = 3 };

static char **changes;
static char host[MIB];
static void *device;

static bool has(const char *change) {
    for (char **given = changes; *given; given++)
        if (strcmp(*given, change) == 0)
            return true;
    return false;
}

static NOINLINE void forward(void) {
    REPEAT(LAYERS) {
        launch();
        if (has("copy-in-layer"))
            cudaMemcpy(host, device, 4096, COPY_TO_HOST); // site: copy-in-layer
    }
}

static NOINLINE void *backward(void *unused) {
    REPEAT(LAYERS)
    launch();
    return unused;
}

static NOINLINE void optimize(void) {
    struct dimensions grid = {1024, 1, 1};
    for (int i = 0; has("more-launches") && i < 8; i++)
        cudaLaunchKernel(some_kernel, grid, grid, NULL, 0, NULL); // site: more-launches
}

/* As in a library's loop, which cannot be seen. */
static NOINLINE void forward_twice(void) {
    static jmp_buf again;
    static int passes;
    (void)setjmp(again);
    cudaMemsetAsync(device, 0, 8, NULL);
    forward();
    if (++passes % 2)
        longjmp(again, 1);
}

static NOINLINE void take_step(int step, int steps) {
    void *grown;
    if (step < WARM_UP)
        cudaMalloc(&grown, MIB);
    size_t bytes = has("larger-batch") ? 8192 : 4096;
    cudaMemcpyAsync(device, host, bytes, COPY_TO_DEVICE, NULL); // site: larger-batch
    forward();
    pthread_t helper;
    if (has("threads"))
        REQUIRE(!pthread_create(&helper, NULL, backward, NULL) && !pthread_join(helper, NULL));
    else
        backward(NULL);
    if (has("sync"))
        cudaDeviceSynchronize(); // site: sync
    if (has("sync-in-some") && step % 4 == 3)
        cudaStreamSynchronize(NULL); // site: sync-in-some
    if ((has("sync-midway") && step == steps / 4) || (has("sync-at-last") && step == steps - 1))
        cudaStreamSynchronize(NULL); // site: sync-once
    void *handle;
    if (has("handle"))
        cublasCreate_v2(&handle), cublasDestroy_v2(handle); // site: handle
    if (has("twice"))
        forward_twice();
    optimize();
    cudaMemcpyAsync(host, device, 4, COPY_TO_HOST, NULL); // site: loss
    cudaStreamSynchronize(NULL);
}

/* As a framework does, which compiles in the first step. */
static NOINLINE void take_first_step(int steps) {
    take_step(0, steps);
    cudaGetLastError();
}

static NOINLINE void train(int steps) {
    for (int step = 0; step < steps; step++) { // loop: steps
        if (has("detour") && !step) {
            take_first_step(steps);
            continue;
        }
        take_step(step, steps); // site: step
        if (has("logging") && step % 30 == 29)
            cudaMemcpy(host, device, 64, COPY_TO_HOST);
    }
}

/* Three workers share the steps unevenly. */
static void train_in_pool(int steps) {
    int shares[] = {steps - steps / 4 - 4, steps / 4, 4};
    for (size_t i = 0; i < sizeof shares / sizeof *shares; i++) {
        if (fork() == 0) {
            device = device_buffer(MIB);
            train(shares[i]);
            exit(0);
        }
        wait(NULL);
    }
}

int main(int count, char **arguments) {
    REQUIRE(count > 1);
    int steps = (int)strtol(arguments[1], NULL, 10);
    changes = arguments + 2;
    standin_set_slowness(has("slow") ? 8 : has("instant") ? 0 : 1);
    standin_set_kernel_ns(has("slow") ? 80000 : has("instant") ? 0 : 10000);
    if (has("pool")) {
        train_in_pool(steps);
        return 0;
    }
    device = device_buffer(MIB);
    train(steps);
    cudaFree(device);
}
