/* Programs to be drawn as timelines: drawn SCENARIO [NAME of the kernel and of the outer region] */
#include <pthread.h>

#include "shapes.h"

void *cudaspy_region_begin(void) __attribute__((weak));
void cudaspy_region_end(void *entry, const char *name) __attribute__((weak));

enum { STEPS = 20, STALLED_STEP = 15 };

static const char *name = "smooth";
static void *kernel;

static void launch_on(void *stream) {
    cuLaunchKernel(kernel, 1024, 1, 1, 256, 1, 1, 0, stream, NULL, NULL); // site: launch
}

/* The GPU works, and then waits for a slow query and for the host's own code. */
static void pausing(void) {
    properties_buffer properties;
    standin_set_kernel_ns((uint64_t)4 * MS);
    for (int step = 1; step <= STEPS; step++) {
        void *outer = cudaspy_region_begin(), *inner = cudaspy_region_begin();
        launch_on(NULL);
        cudaspy_region_end(inner, "inner");
        cudaDeviceSynchronize(); // site: sync
        cudaspy_region_end(outer, name);
        cudaGetDeviceProperties(&properties, 0); // site: query
        standin_spend_ns((uint64_t)MS * (step == 1 ? 800 : step == STALLED_STEP ? 400 : 4));
    }
}

static void *feed_second_device(void *unused) {
    static char host[KIB];
    void *streams[2];
    cudaSetDevice(1);
    void *device = device_buffer(KIB);
    REPEAT(2)
    cudaStreamCreate(&streams[i]);
    launch_on(streams[0]);
    cudaMemcpyAsync(device, host, KIB, COPY_TO_DEVICE, streams[1]);
    cudaDeviceSynchronize();
    return unused;
}

/* It has no steps. */
static void two_devices(void) {
    pthread_t thread;
    standin_set_kernel_ns((uint64_t)2 * MS);
    launch_on(NULL);
    REQUIRE(!pthread_create(&thread, NULL, feed_second_device, NULL));
    pthread_join(thread, NULL);
    launch_on(NULL);
    cudaDeviceSynchronize();
}

static void many_streams(void) {
    void *streams[20];
    standin_set_kernel_ns(MS);
    REPEAT(20)
    cudaStreamCreate(&streams[i]);
    for (int step = 0; step < STEPS; step++) {
        launch();
        REPEAT(20)
        launch_on(streams[i]);
        cudaDeviceSynchronize();
    }
}

static void overflow_ring(int steps, int launches) {
    standin_set_slowness(0);
    standin_set_kernel_ns(0);
    for (int step = 0; step < steps; step++) {
        launch();
        REPEAT(launches)
        launch_on(NULL);
        cudaDeviceSynchronize();
    }
}

static void long_steps(void) {
    overflow_ring(12, 40 * 1000);
}

static void many_steps(void) {
    overflow_ring(40 * 1000, 8);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {SCENARIO(pausing),      SCENARIO(two_devices),
                                                SCENARIO(many_streams), SCENARIO(long_steps),
                                                SCENARIO(many_steps),   {0}};
    void *module;
    REQUIRE(count > 1);
    name = count > 2 ? arguments[2] : name;
    cudaSetDevice(0);
    cuModuleLoadData(&module, "image");
    cuModuleGetFunction(&kernel, module, name);
    return run_scenario(scenarios, arguments[1]);
}
