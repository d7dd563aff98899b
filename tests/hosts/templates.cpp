/* Scratch space that is allocated several template layers down, in the manner of Thrust. */
#include "host.h"

namespace thrust {
template <typename Value> struct temporary_array {
    void *memory = nullptr;
    explicit temporary_array(size_t count) {
        cudaMalloc(&memory, count * sizeof(Value));
    }
    ~temporary_array() {
        cudaFree(memory);
    }
};

template <typename Value> NOINLINE void radix_sort(size_t count) {
    temporary_array<Value> scratch(count);
}

template <typename Value> void sort(size_t count) {
    radix_sort<Value>(count);
}
} // namespace thrust

int main() {
    for (int step = 0; step < 50; step++)
        thrust::sort<float>(1000); // site: sort
}
