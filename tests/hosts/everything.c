/* Steps that make the shim write every kind of record: everything.c STEPS [fork].
 *
 * It prints its memory after a tenth of the steps and at the end. With `fork`, a child takes ten
 * steps of its own now and then. */
#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shapes.h"

void *cudaspy_region_begin(void) __attribute__((weak));
void cudaspy_region_end(void *entry, const char *name) __attribute__((weak));

static void *stream, *event, *device, *executable;

static void launch_on_stream(unsigned blocks) {
    struct dimensions grid = {blocks, 1, 1}, block = {256, 1, 1};
    cudaLaunchKernel(some_kernel, grid, block, NULL, 0, stream);
}

static void capture_anew(void) {
    void *graph;
    if (executable)
        cudaGraphExecDestroy(executable);
    REQUIRE(cudaStreamBeginCapture(stream, 0) == 0);
    launch_on_stream(1);
    REQUIRE(cudaStreamEndCapture(stream, &graph) == 0);
    cudaGraphInstantiateWithFlags(&executable, graph, 0);
    cuGraphDestroy(graph);
}

static void *launch_elsewhere(void *unused) {
    launch();
    return unused;
}

static void take_step(long number) {
    void *entry = cudaspy_region_begin();
    REPEAT(40)
    launch_on_stream(1 + (unsigned)(number + i) % 100);
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(NULL, event, 0);
    cudaFree(device_buffer(KIB));
    if (number % 50 == 0) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, launch_elsewhere, NULL) == 0);
        pthread_join(thread, NULL);
        capture_anew();
    }
    cudaGraphLaunch(executable, stream);
    float loss;
    cudaMemcpy(&loss, device, sizeof loss, COPY_TO_HOST);
    cudaspy_region_end(entry, "work");
}

static void take_steps_in_child(void) {
    int status;
    if (!fork()) {
        REPEAT(10)
        take_step(i);
        _exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
}

int main(int count, char **arguments) {
    long steps = strtol(arguments[1], NULL, 10);
    bool forks = count > 2;
    standin_set_slowness(0);
    standin_set_kernel_ns(0);
    cudaStreamCreate(&stream);
    cudaEventCreate(&event);
    device = device_buffer(KIB);
    for (long step = 1; step <= steps; step++) {
        take_step(step - 1);
        if (forks && step % 1000 == 0)
            take_steps_in_child();
        if (step == steps / 10 || step == steps)
            print_memory();
    }
    return 0;
}
