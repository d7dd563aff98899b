/* Makes calls that differ in one thing only, in turn and from one instruction. A shortcut that
 * overlooked that thing would file them together. Built at -O0, which keeps the loops. */
#include <signal.h>
#include <stdbool.h>

#include "shapes.h"

enum { ROUNDS = 50 };

static void other_kernel(void) {
    puts("never run");
}

static void vary_arguments(void) {
    static char from[KIB], to[KIB];
    int value;
    REPEAT(2)
    cudaDeviceGetAttribute(&value, i ? MULTIPROCESSOR_COUNT : CLOCK_RATE, 0);
    REPEAT(2)
    cudaDeviceGetAttribute(&value, MULTIPROCESSOR_COUNT, i ? 0 : STANDIN_DEVICES); /* fails */
    REPEAT(2)
    cudaMemcpy(to, from, i ? 4 : KIB, COPY_TO_DEVICE);
    REPEAT(2)
    cudaMemcpy(to, from, 4, i ? COPY_TO_DEVICE : COPY_TO_HOST);
    REPEAT(2)
    cudaLaunchKernel(i ? some_kernel : other_kernel, (struct dimensions){500, 1, 1},
                     (struct dimensions){32, 1, 1}, NULL, 0, NULL);
}

static void vary_function(void) {
    static int (*const functions[])(void *) = {cudaStreamQuery, cudaStreamSynchronize};
    REPEAT(2)
    functions[i](NULL);
}

static void vary_what_came_before(void) {
    int value = 0, copy;
    REPEAT(2) {
        cudaSetDevice(i);
        cudaFuncSetAttribute(some_kernel, 0, 0);
    }
    REPEAT(2) {
        if (i)
            cudaMemcpyAsync(&copy, &value, sizeof value, COPY_TO_HOST, NULL);
        cudaDeviceSynchronize();
    }
}

static void copy_in_handler(int signal_number) {
    int copy;
    cudaMemcpyAsync(&copy, &signal_number, sizeof copy, COPY_TO_HOST, NULL);
}

static void interrupt(void) {
    raise(SIGUSR1);
}

/* The calls that make the shortcut are interrupted by one that would change their site. */
static void vary_what_came_meanwhile(int round) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = copy_in_handler}, NULL);
    standin_during_next_sync(round < 2 ? interrupt : NULL);
    cudaDeviceSynchronize();
}

static void vary_success(void *kernel, int round) {
    bool fails = round == ROUNDS / 2;
    cuLaunchKernel(kernel, fails ? MIB : 500, 1, 1, fails ? 0 : 32, 1, 1, 0, NULL, NULL, NULL);
}

static void unload(void) {
    REQUIRE(cuModuleUnload(NULL) == 0);
}

/* A handle comes to mean another kernel, after one launch and after enough for a shortcut.
 * The shim learns of that, and of the name, only from calls that are nested. */
static void vary_meaning_of_handle(char *kernel) {
    standin_set_driver_kernel(kernel);
    REPEAT(2) {
        standin_during_next_sync(unload);
        cudaDeviceSynchronize();
        *kernel = i ? 'b' : 'a';
        for (int repeat = 0; repeat < (i ? 4 : 1); repeat++)
            launch();
    }
}

int main(void) {
    void *module, *kernel;
    int device;
    standin_set_slowness(0);
    cudaRuntimeGetVersion(&device);
    cudaGetDevice(&device); /* This getter starts the driver, with calls that are nested. */
    REQUIRE(cuModuleLoadData(&module, "image") == 0 &&
            cuModuleGetFunction(&kernel, module, "c") == 0);
    REPEAT(ROUNDS) {
        vary_arguments();
        cudaGetLastError();
        vary_function();
        vary_what_came_before();
        vary_what_came_meanwhile(i);
        vary_success(kernel, i);
    }
    REPEAT(ROUNDS)
    vary_meaning_of_handle(kernel);
    return 0;
}
