/* Kernels that look alike, on either side of a rule. Each has the finding that is marked, or none.
 */
#include "index.cuh"

__device__ inline unsigned column_of_grid() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline unsigned row_of_grid() {
    return blockIdx.y * blockDim.y + threadIdx.y;
}

__global__ void field_in_an_image(particle *image, unsigned width) {
    image[row_of_grid() * width + column_of_grid()].age = 0; // warning: uncoalesced-access
}

__global__ void pixel_of_three_floats(const float3 *image, float *grey, unsigned width) {
    unsigned i = row_of_grid() * width + column_of_grid();
    float3 pixel = image[i]; // note: uncoalesced-access
    grey[i] = pixel.x + pixel.y + pixel.z;
}

__global__ void halved_image(const float *in, float *out, size_t width) {
    size_t x = column_of_grid(), y = row_of_grid();
    out[y * width + x] = in[4 * y * width + 2 * x] + in[4 * y * width + 2 * x + 1];
}

__global__ void swapped_doubles(double *matrix, unsigned n) {
    matrix[column_of_grid() * n + row_of_grid()] *= 2; // warning: uncoalesced-access
}

__global__ void step_of_the_windows_size(const float *in, float *out, unsigned width, unsigned k) {
    unsigned x = column_of_grid(), y = row_of_grid();
    if (!k)
        return;
    float sum = 0;
    for (unsigned u = 0; u < k; u++)
        for (unsigned v = 0; v < k; v++)
            sum += in[(y * k + u) * width + x * k + v]; // note: uncoalesced-access
    out[y * (width / k) + x] = sum;
}

__global__ void rows_of_a_batch(const float *in, float *sums, unsigned rows, unsigned columns) {
    unsigned row = column_of_grid(), first = blockIdx.y * rows * columns;
    float sum = 0;
    for (unsigned k = 0; k < columns; k++)
        sum += in[first + row * columns + k]; // warning: uncoalesced-access
    sums[blockIdx.y * rows + row] = sum;
}

__global__ void wavefront(int *table, int n, int front) {
    int i = int(column_of_grid()), k = front - i;
    if (i < n)
        table[i * n + k] += 1; // note: uncoalesced-access
}

__global__ void rows_of_a_triangle(const float *matrix, float *sums, int n) {
    int row = int(column_of_grid());
    float sum = 0;
    for (int k = row; k < n; k++)
        sum += matrix[row * n + k]; // warning: uncoalesced-access
    sums[row] = sum;
}

struct view {
    const char *bytes;
    size_t stride;
};

__global__ void vectors_of_a_view(view points, float *sums) {
    const auto *point =
        reinterpret_cast<const float3 *>(points.bytes + global_index() * points.stride);
    sums[global_index()] = point->x + point->y + point->z;
}

__global__ void atomic_field(particle *all, const float *charges) {
    atomicAdd(&all[global_index()].charge, charges[global_index()]);
}

__global__ void padded_counters(int *counters, const int *votes) {
    atomicAdd(&counters[threadIdx.x % 32 * size_t(32)], votes[global_index()]);
}

/* It has the name and the size of cuRAND's, whose headers not every toolkit has. */
struct curandStateXORWOW {
    unsigned words[12];
};

__global__ void one_random_number(curandStateXORWOW *states, unsigned *out) {
    out[global_index()] = states[global_index()].words[0] += 362437; // note: uncoalesced-access
}

struct shape {
    int sizes[4], strides[4];
};

__global__ void parameter_by_index(shape of, int *data, int axis) {
    data[global_index()] *= of.sizes[axis];
}

// NOLINTBEGIN(bugprone-narrowing-conversions)
__global__ void twice_a_product(float *data, const float *other) {
    size_t i = global_index();
    data[i] = 2.0 * data[i] * other[i] + 0.1; // warning: accidental-double
}

__global__ void double_before_an_integer(const float *in, int *out) {
    out[global_index()] = in[global_index()] * 0.3 + 0.7; // warning: accidental-double
}
// NOLINTEND(bugprone-narrowing-conversions)

__global__ void exact_square(float *data) {
    double x = data[global_index()];
    data[global_index()] = float(sqrt(x * x + 1));
}
