/* Each kernel has one finding, at the line that is marked with its severity and rule. */
#include "index.cuh"

__global__ void one_field(particle *all, int n) {
    if (size_t i = global_index(); i < n)
        all[i].age = 0; // warning: uncoalesced-access
}

__global__ void every_field(particle *all, int n) {
    for (size_t i = global_index(); i < n; i += grid_threads()) {
        all[i].x = 1; // warning: uncoalesced-access
        all[i].y = 2;
        all[i].z = 3;
        all[i].mass = 4;
        all[i].charge = 5;
        all[i].age = 6;
    }
}

__global__ static void three_floats(float3 *points) {
    points[global_index()] = {1, 2, 3}; // warning: uncoalesced-access
}
void (*keeps_three_floats)(float3 *) = three_floats;

__global__ void through_a_header(const particle *all, float *masses) {
    masses[global_index()] = __ldg(&all[global_index()].mass); // warning: uncoalesced-access
}

__device__ inline float charge_of(const particle *all, size_t i) {
    return all[i].charge; // warning: uncoalesced-access
}

__global__ void through_a_helper(const particle *all, float *charges) {
    charges[global_index()] = charge_of(all, global_index());
}

__global__ void through_a_table(particle *const *batches) {
    batches[blockIdx.y][global_index()].age = 0; // warning: uncoalesced-access
}

__global__ void within_a_range(particle *all, int first, int end) {
    if (size_t i = global_index(); i >= first && i < end)
        all[i].age = 1; // warning: uncoalesced-access
}

__global__ void under_a_condition(particle *all, const int *alive) {
    if (alive[global_index()])
        all[global_index()].age += 1; // warning: uncoalesced-access
}

template <typename Number> __global__ void every_eighth(const Number *in, Number *out) {
    out[global_index()] = in[8 * global_index()]; // warning: uncoalesced-access
}
template __global__ void every_eighth(const float *, float *);
template __global__ void every_eighth(const double *, double *);

__global__ void transpose(const float *in, float *out, int width, int height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        out[x * height + y] = in[y * width + x]; // warning: uncoalesced-access
}

__global__ void flat_transpose(const float *in, float *out, int rows, int columns) {
    size_t i = global_index();
    out[i % columns * rows + i / columns] = in[i]; // warning: uncoalesced-access
}

__global__ void masked_transpose(const float *in, float *out, size_t side) {
    size_t i = global_index();
    out[(i & (side - 1)) * side + (i >> 12)] = in[i]; // warning: uncoalesced-access
}

__global__ void swapped_ids(float *out) {
    out[threadIdx.x * gridDim.x + blockIdx.x] = 0; // warning: uncoalesced-access
}

__global__ void row_sums(const float *matrix, float *sums, int rows, int columns) {
    size_t row = global_index();
    if (row >= rows)
        return;
    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += matrix[row * columns + k]; // warning: uncoalesced-access
    sums[row] = sum;
}

struct matrix {
    float *cells;
    int rows, columns;
};

__global__ void rows_of_a_struct(matrix m) {
#pragma unroll 1
    for (int k = 0; k < m.columns; k++)
        m.cells[global_index() * m.columns + k] = 0; // warning: uncoalesced-access
}

__global__ void chunk_for_each_thread(float *data, size_t n) {
    size_t chunk = (n + grid_threads() - 1) / grid_threads(), first = global_index() * chunk;
    for (size_t i = first; i < min(first + chunk, n); i++)
        data[i] *= 2; // warning: uncoalesced-access
}

__global__ void product_by_rows(const float *a, const float *b, float *c, int n) {
    unsigned row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 32 + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column]; // warning: uncoalesced-access
    c[column * n + row] = sum;
}

__global__ void stride_that_may_be_one(float *x, int increment) {
    x[global_index() * increment] *= 2; // note: uncoalesced-access
}

__global__ void pooling(const float *in, float *out, int step, int window, int pitch) {
    size_t x = global_index(), y = blockIdx.y;
    float sum = 0;
    for (int u = 0; u < window; u++)
        for (int v = 0; v < window; v++)
            sum += in[(y * step + u) * pitch + x * step + v]; // note: uncoalesced-access
    out[y * grid_threads() + x] = sum;
}

__global__ void digits(const unsigned *in, unsigned *out, unsigned base, int count) {
    unsigned number = in[global_index()], sum = 0;
    for (int k = 0; k < count; k++)
        sum += (number + k * 977) % base; // warning: variable-division
    out[global_index()] = sum;
}

__global__ void powers(const uint64_t *in, uint64_t *out, uint64_t modulus) {
    uint64_t x = in[global_index()];
    for (int k = 0; k < 100; k++)
        x = x * x % modulus; // warning: variable-division
    out[global_index()] = x;
}

__global__ void coordinates(unsigned *out, unsigned a, unsigned b, unsigned c, unsigned d) {
    unsigned i = global_index();
    out[i] = i % a + i / a % b + i / a / b % c + i / d; // warning: variable-division
}

__global__ void common_divisor(const unsigned *left, const unsigned *right, unsigned *out) {
    unsigned a = left[global_index()], b = right[global_index()];
    while (b) {
        unsigned rest = a % b; // note: variable-division
        a = b, b = rest;
    }
    out[global_index()] = a;
}

__global__ void own_histogram(const uint8_t *in, int *out, int n) {
    int counts[16] = {};
    for (size_t i = global_index(); i < n; i += grid_threads())
        counts[in[i] & 15]++; // warning: local-memory
    out[global_index()] = counts[3] + counts[7] * counts[11];
}

__global__ void chosen_state(const unsigned *in, float *out) {
    unsigned bits = in[global_index()];
    float state = 1;
    for (int k = 0; k < 64; k++) {
        float next[32];
        for (int c = 0; c < 32; c++)
            next[c] = state * float(c + k) + 1;
        state = next[bits >> k % 28 & 31]; // warning: local-memory
    }
    out[global_index()] = state;
}

__global__ __launch_bounds__(1024) void crowded(float *data, int n) { // warning: local-memory
    float own[96];
#pragma unroll
    for (size_t k = 0; k < 96; k++)
        own[k] = data[global_index() + k * n];
    for (int round = 0; round < n; round++) {
#pragma unroll
        for (int k = 0; k < 96; k++)
            own[k] += own[(k + 7) % 96] * own[(k + 29) % 96];
    }
#pragma unroll
    for (size_t k = 0; k < 96; k++)
        data[global_index() + k * n] = own[k];
}

// NOLINTBEGIN(bugprone-narrowing-conversions, performance-type-promotion-in-math-fn)
__global__ void double_literal(float *data) {
    data[global_index()] = data[global_index()] * 0.1 + 3.0; // warning: accidental-double
}

__global__ void double_function(float *data) {
    data[global_index()] = pow(data[global_index()], 2.5); // warning: accidental-double
}

__global__ void double_sigmoid(float *data) {
    float x = data[global_index()];
    data[global_index()] = 1.0 / (1.0 + exp(-1.7 * x)); // warning: accidental-double
}

__global__ void double_wave(float *data) {
    data[global_index()] = sin(M_PI * data[global_index()]); // warning: accidental-double
}

__global__ void double_in_a_loop(float *data, int rounds) {
    float x = data[global_index()];
    for (int k = 0; k < rounds; k++)
        x = 3.7 * x * (1 - x); // warning: accidental-double
    data[global_index()] = x;
}
// NOLINTEND(bugprone-narrowing-conversions, performance-type-promotion-in-math-fn)

__global__ void launch_number_as_index(float *out) {
    uint64_t id;
    asm("mov.u64 %0, %%gridid;" : "=l"(id));
    out[id * grid_threads() + global_index()] = 1; // warning: gridid-as-index
}

__global__ void one_byte(uint8_t *out, int n) {
    if (size_t i = global_index(); i < n)
        out[i] = 7; // note: narrow-store
}
