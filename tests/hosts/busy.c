/* Loops whose steps or lines are easy to mistake. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "shapes.h"

static NOINLINE void enqueue(char *kernel, unsigned blocks) {
    cuLaunchKernel(kernel, blocks, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL); // site: wrapper
}

static NOINLINE void relax(void) {
    LAUNCH_NAMED("smooth", 1000);   // site: smooth
    LAUNCH_NAMED("restrict", 1000); // site: restrict
}

static NOINLINE void finish(void) {
    LAUNCH_NAMED("finish", 1000); // site: finish
}

static void wrapped(void) {
    char *first = strdup("first"), *second = strdup("second");
    standin_set_kernel_ns(getenv("SLOWER") ? 2 * MS : 200 * US);
    finish(); /* A warm-up is no second caller. */
    REPEAT(30) {
        enqueue(first, 1000);  // site: first
        enqueue(second, 1000); // site: second
        relax();
        relax();
        finish();
        cudaDeviceSynchronize();
    }
}

static NOINLINE void layers(void) {
    for (volatile int layer = 0; layer < 12; layer++) {
        LAUNCH_NAMED("norm", 1000);
        LAUNCH_NAMED("up", 1000);
        LAUNCH_NAMED("down", 1000);
    }
}

static void two_loops(void) {
    REPEAT(20) {
        layers();
        LAUNCH_NAMED("between", 1000);
        layers();
        cudaDeviceSynchronize();
    }
}

static void only_layers(void) {
    for (volatile int step = 0; step < 20; step++) // loop: outer
        layers();
}

static atomic_int steps_done, rounds_done;

static void *work_aside(void *stream) {
    for (int round = 0; round < 20; round++) {
        while (steps_done < 10 * (round + 1))
            usleep(100);
        cuLaunchKernel("map", 8, 1, 1, 256, 1, 1, 0, stream, NULL, NULL);
        cudaStreamSynchronize(stream);
        rounds_done++;
    }
    return NULL;
}

static void side_thread(void) {
    void *stream;
    pthread_t thread;
    REQUIRE(cudaStreamCreateWithFlags(&stream, 1) == 0);
    REQUIRE(pthread_create(&thread, NULL, work_aside, stream) == 0);
    REPEAT(200) {
        LAUNCH_NAMED("frame", 1000);
        cudaStreamSynchronize(NULL);
        for (steps_done++; rounds_done < steps_done / 10;)
            usleep(100);
    }
    pthread_join(thread, NULL);
}

/* The first rank evaluates after each ten steps. */
static void rank(void) {
    const char *number = getenv("RANK");
    for (volatile int epoch = 0; epoch < 12; epoch++) {
        for (volatile int step = 0; step < 10; step++) {
            LAUNCH_NAMED("train", 1000);
            cudaDeviceSynchronize();
        }
        if (number && *number == '0') {
            LAUNCH_NAMED("evaluate", 1000);
            LAUNCH_NAMED("score", 1000);
            cudaDeviceSynchronize();
        }
    }
}

static void stalling(void) {
    standin_set_kernel_ns(MS);
    REPEAT(100) {
        LAUNCH_NAMED("train", 1000);
        cudaDeviceSynchronize();
        if (i % 25 == 12)
            usleep(300 * 1000); // site: stalled
    }
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {SCENARIO(wrapped),
                                                SCENARIO(two_loops),
                                                SCENARIO(only_layers),
                                                SCENARIO(side_thread),
                                                SCENARIO(rank),
                                                SCENARIO(stalling),
                                                {0}};
    REQUIRE(count == 2);
    cudaFree(NULL);
    return run_scenario(scenarios, arguments[1]);
}
