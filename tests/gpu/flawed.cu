/* Kernels with one flaw each, and their fixes: flawed stride|array|division|double slow|fixed */
#include <chrono>
#include <cstdio>
#include <string>

constexpr size_t SIDE = 8192, COUNT = SIDE * SIDE, THREADS = 256;

__device__ size_t own() {
    return blockIdx.x * THREADS + threadIdx.x;
}

__global__ void transpose(const float *in, float *out, size_t side) {
    size_t x = blockIdx.x * 32 + threadIdx.x, top = blockIdx.y * size_t(32);
    for (size_t y = top + threadIdx.y; y < top + 32; y += 8)
        out[x * side + y] = in[y * side + x]; // site: stride
}

__global__ void transpose_tiles(const float *in, float *out, size_t side) {
    __shared__ float tile[32][33];
    size_t left = blockIdx.x * size_t(32), top = blockIdx.y * size_t(32);
    for (unsigned y = threadIdx.y; y < 32; y += 8)
        tile[y][threadIdx.x] = in[(top + y) * side + left + threadIdx.x];
    __syncthreads();
    for (unsigned y = threadIdx.y; y < 32; y += 8)
        out[(left + y) * side + top + threadIdx.x] = tile[threadIdx.x][y];
}

struct state {
    size_t a, b, c, d;
};

__device__ state successor(state old, size_t way) {
    return {old.b + (old.a >> (way + 1)), old.c ^ (old.d << way), old.d - way * old.a, old.a + way};
}

template <bool SLOW> __global__ void choose(unsigned *out) {
    size_t ways = own() * 0x9e3779b97f4a7c15U;
    state now = {ways, 1, 2, 3};
#pragma unroll 1
    for (int round = 0; round < 32; round++, ways >>= 2) {
        state next[4];
        for (size_t way = 0; way < 4; way++)
            next[way] = successor(now, way);
        now = SLOW ? next[ways & 3] : successor(now, ways & 3); // site: array
    }
    out[own()] = now.a + now.b + now.c + now.d;
}

template <bool SLOW> __global__ void divide(unsigned *out, unsigned divisor) {
    unsigned digest = 0, word = own();
    for (int round = 0; round < 64; round++, word = word * 69069 + 1)
        digest ^= word % (SLOW ? divisor : 1000); // site: division
    out[own()] = digest;
}

template <typename Literal> __global__ void iterate(float *out) {
    float x = float(threadIdx.x) / THREADS;
    for (int round = 0; round < 64; round++)
        x = float(Literal(3.7) * x * (1 - x)); // site: double
    out[own()] = x;
}

static void launch(const std::string &flaw, bool is_slow, float *in, float *out) {
    auto *words = reinterpret_cast<unsigned *>(out);
    constexpr unsigned BLOCKS = COUNT / 16 / THREADS;
    if (flaw == "stride")
        (is_slow ? transpose
                 : transpose_tiles)<<<dim3(SIDE / 32, SIDE / 32), dim3(32, 8)>>>(in, out, SIDE);
    else if (flaw == "array")
        (is_slow ? choose<true> : choose<false>)<<<BLOCKS, THREADS>>>(words);
    else if (flaw == "division")
        (is_slow ? divide<true> : divide<false>)<<<BLOCKS, THREADS>>>(words, 1000);
    else
        (is_slow ? iterate<double> : iterate<float>)<<<BLOCKS, THREADS>>>(out);
}

int main(int count, char **arguments) {
    float *in, *out;
    if (count != 3 || cudaMalloc(&in, COUNT * sizeof *in) || cudaMalloc(&out, COUNT * sizeof *out))
        return 2;
    auto run = [&](int launches) {
        for (int i = 0; i < launches; i++)
            launch(arguments[1], arguments[2] == std::string("slow"), in, out);
        return cudaDeviceSynchronize();
    };
    run(2);
    auto start = std::chrono::steady_clock::now();
    cudaError_t status = run(200);
    std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    printf("200 launches in %.6f s\n", spent.count());
    return status != cudaSuccess;
}
