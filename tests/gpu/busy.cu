/* Two programs whose GPU time is spread over several lines: busy stencil|solver.
 * A comment says which of CUPTI's records each line causes. */
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>

namespace {

constexpr int CELLS = 1 << 24, ORDER = 2048, STEPS = 60, THREADS = 256;

float *field, *next, *host;

__device__ int cell() {
    return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void diffuse(float *to, const float *from, int count) {
    int i = cell();
    to[i] = (from[(i + count - 1) % count] + from[i] + from[(i + 1) % count]) / 3;
}

__global__ void react(float *to, const float *from, int count) {
    float value = from[cell() % count];
    for (int round = 0; round < 48; round++)
        value = __sinf(value) + 0.1F;
    to[cell()] = value;
}

__global__ void damp(float *to, const float *from, int count) {
    to[cell()] = 0.5F * to[cell()] + from[cell()] / static_cast<float>(count);
}

struct Clip {
    __device__ float operator()(float value) const {
        return fminf(value, 1);
    }
};

struct Heat {
    __device__ float operator()(float value) const {
        for (int round = 0; round < 20; round++)
            value = __expf(-value);
        return value;
    }
};

template <class Function> __global__ void each(float *values, Function function) {
    values[cell()] = function(values[cell()]);
}

template <class Function> void over_field(Function function) {
    each<<<CELLS / THREADS, THREADS>>>(field, function);
}

void stencil() {
    auto run = [](auto kernel, float *to, const float *from) {
        kernel<<<CELLS / THREADS, THREADS>>>(to, from, CELLS);
    };
    for (int step = 0; step < STEPS; step++) {
        for (int sweep = 0; sweep < 6; sweep++)
            run(diffuse, next, field); // stencil: diffuse
        run(react, field, next);       // stencil: react
        run(damp, field, next);        // stencil: damp
        over_field(Heat{});            // stencil: Heat
        over_field(Clip{});            // stencil: Clip
        cudaDeviceSynchronize();
    }
}

void solver() {
    cublasHandle_t blas;
    cublasCreate(&blas);
    const float one = 1, zero = 0, *a = field;
    const size_t bytes = CELLS / 4 * sizeof(float);
    const int n = ORDER;
    const cublasOperation_t as = CUBLAS_OP_N;
    for (int step = 0; step < STEPS; step++) {
        cudaMemcpyAsync(field, host, bytes, cudaMemcpyHostToDevice);          // solver: [copy]
        cublasSgemm(blas, as, as, n, n, n, &one, a, n, a, n, &zero, next, n); // solver: gemm
        for (int round = 0; round < 4; round++) {
            cublasSaxpy(blas, CELLS, &one, next, 1, field, 1); // solver: axpy
            cublasSscal(blas, CELLS, &zero, field, 1);         // solver: scal
        }
        react<<<CELLS / THREADS, THREADS>>>(next, field, CELLS); // solver: react
    }
}

} // namespace

int main(int count, char **arguments) {
    cudaMalloc(&field, CELLS * sizeof(float));
    cudaMalloc(&next, CELLS * sizeof(float));
    cudaMallocHost(&host, CELLS * sizeof(float));
    count > 1 && strcmp(arguments[1], "stencil") == 0 ? stencil() : solver();
    printf("STEPS %d\n", STEPS);
    return cudaDeviceSynchronize() || cudaGetLastError();
}
