/* The smallest program that `nvcc app.cu` builds. */
namespace physics {
template <int N> __global__ void advance(float *data) {
    data[0] = N;
}
} // namespace physics

int main() {
    cudaDeviceProp properties;
    for (int step = 0; step < 20; step++) {
        cudaGetDeviceProperties(&properties, 0); // site: chevrons
        physics::advance<3><<<dim3(8, 2), 64>>>(nullptr);
    }
}
