/* Kernels that come close to a rule, and must get no finding but the notes that are marked. */
#include <cooperative_groups.h>
#include <cstdio>

#include "index.cuh"

__global__ void gather(const particle *all, const int *order, float *out) {
    out[global_index()] = all[order[global_index()]].mass;
}

__global__ void scatter_by_hash(float *table, unsigned size) {
    table[unsigned(global_index()) * 2654435761U % size] = 1;
}

__global__ void sparse_rows(const int *starts, const float *cells, float *sums) {
    float sum = 0;
    for (int k = starts[global_index()]; k < starts[global_index() + 1]; k++)
        sum += cells[k];
    sums[global_index()] = sum;
}

__global__ void binary_search(const float *sorted, const float *keys, int *places, int n) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < keys[global_index()])
            low = middle + 1;
        else
            high = middle;
    }
    places[global_index()] = low;
}

__global__ void tiled_transpose(const float *in, float *out, size_t n) {
    __shared__ float tile[32][33];
    size_t x = blockIdx.x * size_t(32), y = blockIdx.y * size_t(32);
    for (unsigned row = threadIdx.y; row < 32; row += blockDim.y)
        tile[row][threadIdx.x] = in[(y + row) * n + x + threadIdx.x];
    __syncthreads();
    for (unsigned row = threadIdx.y; row < 32; row += blockDim.y)
        out[(x + row) * n + y + threadIdx.x] = tile[threadIdx.x][row];
}

__global__ void product_by_columns(const float *a, const float *b, float *c, int n) {
    unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__global__ void product_in_registers(const float *a, const float *b, float *c, size_t n) {
    __shared__ float left[8][128], right[8][128];
    size_t top = blockIdx.y * size_t(128), side = blockIdx.x * size_t(128);
    size_t row = threadIdx.x / 16 * size_t(8), column = threadIdx.x % 16 * size_t(8);
    float sums[8][8] = {};
    for (size_t k = 0; k < n; k += 8) {
        for (unsigned i = threadIdx.x, part = 0; part < 4; part++, i += 256) {
            left[i % 8][i / 8] = a[(top + i / 8) * n + k + i % 8];
            right[i / 128][i % 128] = b[(k + i / 128) * n + side + i % 128];
        }
        __syncthreads();
        for (int inner = 0; inner < 8; inner++)
#pragma unroll
            for (int i = 0; i < 64; i++)
                sums[i / 8][i % 8] += left[inner][row + i / 8] * right[inner][column + i % 8];
        __syncthreads();
    }
    float *corner = &c[(top + row) * n + side + column];
#pragma unroll
    for (int i = 0; i < 64; i++)
        corner[i / 8 * n + i % 8] = sums[i / 8][i % 8]; // note: uncoalesced-access
}

__global__ void stencil(const float *in, float *out, int width, int height, int depth) {
    size_t x = global_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
    size_t z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * height + y) * width + x;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1 && z < depth)
        out[i] = in[i - 1] + in[i + 1] + in[i - width] + in[i + width];
}

__global__ void row_for_each_warp(const float *matrix, particle *results, int columns) {
    size_t row = global_index() / 32;
    float sum = 0;
    for (unsigned k = threadIdx.x % 32; k < columns; k += 32)
        sum += matrix[row * columns + k];
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        results[row].mass = sum;
}

__global__ void leader_stores(const int *votes, particle *results) {
    unsigned willing = __ballot_sync(~0U, votes[global_index()]);
    if (threadIdx.x % 32 == __ffs(int(willing)) - 1)
        results[global_index()].age = 1;
}

__global__ void tile_leader_stores(particle *results) {
    auto warp = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
    if (warp.thread_rank() == 0)
        results[global_index()].age = 1;
}

__global__ void pairs(const float *in, float *out) {
    size_t i = 2 * global_index();
    out[i] = in[i] + in[i + 1];
    out[i + 1] = in[i] - in[i + 1];
}

__global__ void two_vectors(const float4 *in, float4 *out) {
    out[2 * global_index()] = in[2 * global_index()];
    out[2 * global_index() + 1] = in[2 * global_index() + 1];
}

__global__ void vectors_and_a_tail(float *data, size_t n) {
    size_t first = 4 * global_index();
    if (first + 4 <= n)
        reinterpret_cast<float4 *>(data)[global_index()] = {};
    else
        for (size_t i = first; i < n; i++)
            data[i] = 0;
}

__global__ void colours(const uint8_t *in, uint8_t *out) {
    for (size_t i = 3 * global_index(); i < 3 * global_index() + 3; i++)
        out[i] = 255 - in[i];
}

__global__ void backwards(const double *in, double *out, size_t n) {
    out[n - 1 - global_index()] = in[global_index()];
}

struct tensor {
    float *cells;
    size_t strides[2];
};

__global__ void strides_in_a_struct(tensor t) {
    t.cells[blockIdx.y * t.strides[0] + global_index() * t.strides[1]] = 0;
}

__global__ void stride_from_memory(float *cells, const int *strides) {
    cells[global_index() * strides[0] + blockIdx.y] = 0;
}

__global__ void packed_bits(const unsigned *words, unsigned *out, unsigned bits) {
    size_t first = global_index() * bits + blockIdx.y;
    out[global_index()] = words[first / 32] >> first % 32;
}

__global__ void strides_in_shared_memory(float *out) {
    extern __shared__ particle staged[];
    staged[threadIdx.x].mass = out[global_index()];
    __syncthreads();
    out[global_index()] = staged[blockDim.x - 1 - threadIdx.x].mass;
}

__global__ void state_before_long_work(const particle *all, float *out, int rounds) {
    float x = all[global_index()].x; // note: uncoalesced-access
    for (int k = 0; k < rounds; k++)
        x = x * x + 0.25F;
    out[global_index()] = x;
}

__global__ void constant_remainders(unsigned *data) {
    unsigned x = data[global_index()];
    for (int k = 0; k < 100; k++)
        x = x * 77 % 1000003 + x / warpSize;
    data[global_index()] = x;
}

__global__ void remainder_beside_a_load(const float *ring, float *out, size_t n, size_t size) {
    for (size_t i = global_index(); i < n; i += grid_threads())
        out[i] = ring[i % size];
}

__global__ void row_and_column(const float *in, const float *bias, float *out, int width) {
    int i = int(global_index());
    out[i] = in[i] + bias[i % width] * float(unsigned(i / width));
}

__global__ void unrolled_array(float *data, size_t n) {
    float own[8];
    for (int k = 0; k < 8; k++)
        own[k] = data[global_index() + k * n];
    for (int k = 0; k < 8; k++)
        data[global_index() + k * n] = own[7 - k];
}

__global__ void value_or_pointer(float *data, float value, const float *pointer) {
    data[global_index()] *= *(pointer ? pointer : &value);
}

__global__ void float_functions(float *data) {
    float x = data[global_index()];
    data[global_index()] = sinf(x) + cos(x) * tanf(x) + powf(x, 2.5F) + sqrt(x) + exp(x) * 0.1F;
}

__global__ void prints(const float *data) {
    for (int k = 0; k < 4; k++)
        printf("%d %f %f\n", k, data[global_index()], data[global_index()] * 0.5);
}

__global__ void all_in_double(double *data, float scale) {
    data[global_index()] = sin(data[global_index()] * 0.1) * scale + pow(data[0], 1.5);
}

__global__ void sum_in_double(const float *in, float *means, size_t n) {
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += in[k * n + global_index()] * 0.1;
    means[global_index()] = float(sum / 3.0);
}

__global__ void short_sum_in_double(const float *in, float *means, size_t n) {
    double sum = 0;
    for (size_t k = 0; k < 6; k++)
        sum += in[k * n + global_index()];
    means[global_index()] = float(sum / 6.0);
}

__global__ void double_parameter(float *data, double scale) {
    data[global_index()] = float(data[global_index()] * scale + 0.1);
}

__global__ void launch_number_as_data(uint64_t *out) {
    uint64_t id;
    asm("mov.u64 %0, %%gridid;" : "=l"(id));
    out[global_index()] = id;
}

__global__ void bytes_in_a_loop(uint8_t *out, size_t n) {
    for (size_t i = global_index(); i < n; i += grid_threads())
        out[i] = 7;
}
