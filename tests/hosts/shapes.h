/* Helpers for the programs that must, and must not, be flagged. */
#pragma once

#include "host.h"

enum { US = 1000, MS = 1000 * US, KIB = 1024, MIB = 1024 * KIB };

#define REPEAT(times) for (int i = 0; i < (times); i++)
#define SCENARIO(name)                                                                             \
    { #name, name }

static inline void some_kernel(void) {}

static inline void launch_blocks(unsigned blocks) {
    struct dimensions grid = {blocks, 1, 1}, block = {256, 1, 1};
    cudaLaunchKernel(some_kernel, grid, block, NULL, 0, NULL); // site: launch
}

static inline void launch(void) {
    launch_blocks(1024);
}

/* Through the driver, whose stand-in takes a handle for a name. One in the program's own file would
 * be taken for a host function. */
#define LAUNCH_NAMED(name, blocks)                                                                 \
    do {                                                                                           \
        static char *handle;                                                                       \
        handle = handle ? handle : strdup(name);                                                   \
        cuLaunchKernel(handle, blocks, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL);                      \
    } while (0)

static inline void *device_buffer(size_t bytes) {
    void *buffer;
    REQUIRE(cudaMalloc(&buffer, bytes) == 0);
    return buffer;
}
