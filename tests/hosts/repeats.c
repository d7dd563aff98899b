/* Makes calls that differ in one thing only, in turn and from one instruction. A shortcut that
 * overlooked that thing would file them together. */
#include "shapes.h"

enum { ROUNDS = 50 };

static volatile int two = 2; /* keeps the loops from being unrolled */

#define EACH_OF_TWO for (int i = 0; i < two; i++)

static void other_kernel(void) {
    puts("never run");
}

static NOINLINE void vary_arguments(void) {
    static char from[KIB], to[KIB];
    int value;
    EACH_OF_TWO
    cudaDeviceGetAttribute(&value, i ? MULTIPROCESSOR_COUNT : SHARED_MEMORY_PER_BLOCK, 0);
    EACH_OF_TWO
    cudaDeviceGetAttribute(&value, MULTIPROCESSOR_COUNT, i ? 0 : STANDIN_DEVICES); /* fails */
    EACH_OF_TWO
    cudaMemcpy(to, from, i ? 4 : KIB, COPY_TO_DEVICE);
    EACH_OF_TWO
    cudaMemcpy(to, from, 4, i ? COPY_TO_DEVICE : COPY_TO_HOST);
    EACH_OF_TWO
    cudaLaunchKernel(i ? some_kernel : other_kernel, (struct dimensions){500, 1, 1},
                     (struct dimensions){32, 1, 1}, NULL, 0, NULL);
}

static NOINLINE void vary_function(void) {
    static int (*volatile const functions[])(void *) = {cudaStreamQuery, cudaStreamSynchronize};
    EACH_OF_TWO
    functions[i](NULL);
}

static NOINLINE void vary_what_came_before(void) {
    int value = 0, copy;
    EACH_OF_TWO {
        cudaSetDevice(i);
        cudaFuncSetAttribute(some_kernel, 0, 0);
    }
    EACH_OF_TWO {
        if (i)
            cudaMemcpyAsync(&copy, &value, sizeof value, COPY_TO_HOST, NULL);
        cudaDeviceSynchronize();
    }
}

/* Each launch is repeated until it has a shortcut; then its handle comes to mean another kernel. */
static NOINLINE void vary_meaning_of_handle(void *kernel) {
    EACH_OF_TWO {
        cuModuleUnload(NULL);
        *(char *)kernel = i ? 'b' : 'a';
        for (int repeat = 0; repeat < 2 * two; repeat++)
            cuLaunchKernel(kernel, 500, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL);
    }
}

int main(void) {
    void *module, *kernel;
    int device;
    standin_set_slowness(0);
    cudaRuntimeGetVersion(&device);
    cudaGetDevice(&device); /* This getter starts the driver, with calls that are nested. */
    REQUIRE(cuModuleLoadData(&module, "image") == 0 &&
            cuModuleGetFunction(&kernel, module, "?") == 0);
    REPEAT(ROUNDS * two / 2) {
        vary_arguments();
        cudaGetLastError();
        vary_function();
        vary_what_came_before();
    }
    REPEAT(ROUNDS * two / 2)
    vary_meaning_of_handle(kernel);
    return 0;
}
