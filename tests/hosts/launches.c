/* Launches kernels through the runtime and the driver, with arguments that travel on the stack. */
#include "host.h"

static void saxpy(void) {}

static void *kernel_named(const char *name) {
    void *module, *kernel;
    REQUIRE(cuModuleLoadData(&module, "image") == 0 &&
            cuModuleGetFunction(&kernel, module, name) == 0);
    return kernel;
}

int main(void) {
    uintptr_t seen[4];
    for (unsigned blocks = 200; blocks < 203; blocks++)
        cudaLaunchKernel(saxpy, (struct dimensions){blocks, 2, 3}, (struct dimensions){4, 5, 6},
                         (void **)seen, 77, (void *)88);
    REQUIRE(seen[0] == 6 && seen[1] == 77 && seen[2] == 88);

    void *kernel = kernel_named("_ZN4math5scaleIfEEvPT_i");
    cuLaunchKernel(kernel, 1, 2, 3, 4, 5, 6, 7, (void *)8, (void **)9, (void **)seen);
    REQUIRE(seen[0] == 6 && seen[1] == 7 && seen[2] == 8 && seen[3] == 9);

    /* The same handle, for another kernel. */
    cuModuleUnload(NULL);
    memcpy(kernel, "reborn.2", sizeof "reborn.2");
    cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL);
    return 0;
}
