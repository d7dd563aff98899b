/* Something for the benchmark to launch. */
__global__ void empty() {}

extern "C" const void *empty_kernel() {
    return reinterpret_cast<const void *>(empty);
}
