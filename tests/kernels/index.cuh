/* What the kernels for the tests of `cudaspy inspect` share. They are compiled, and never run. */
#pragma once

#include <cstdint>

struct particle {
    float x, y, z, mass, charge, age;
};

__device__ inline size_t global_index() {
    return size_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline size_t grid_threads() {
    return size_t(gridDim.x) * blockDim.x;
}
