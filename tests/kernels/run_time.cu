// Kernels for NVRTC, which has no headers. A comment names the finding that is due at its line.
extern "C" __global__ void by_column(float *out, const float *in) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i * 32UL] = in[i]; // warning: uncoalesced-access
}

extern "C" __global__ void sum_all(double *total, const float *in) {
    atomicAdd(total, in[blockIdx.x * blockDim.x + threadIdx.x]); // warning: contended-atomics
}

extern "C" __global__ void sum_by_lane(unsigned *counts, const unsigned *in) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&counts[threadIdx.x % 4], in[i]); // warning: contended-atomics
}

extern "C" __global__ void sum_by_warp(float *total, const float *in) {
    float sum = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

extern "C" __global__ void sum_by_block(float *totals, const float *in) {
    atomicAdd(&totals[blockIdx.x], in[blockIdx.x * blockDim.x + threadIdx.x]);
}

extern "C" __global__ void histogram(float *bins, const unsigned *in) {
    atomicAdd(&bins[in[blockIdx.x * blockDim.x + threadIdx.x] % 1024], 1.0F);
}

extern "C" __global__ void count_all(unsigned *count, const unsigned *in) {
    atomicAdd(count, in[blockIdx.x * blockDim.x + threadIdx.x]);
}
