/* Calls CUDA from where C++ runs code unasked, and leaves hooked calls by the back door. */
#include <csetjmp>

#include "host.h"

namespace {

struct lifelong {
    lifelong() {
        ask_cheaply(1);
    }
    ~lifelong() {
        ask_cheaply(10);
    }
} global;

__attribute__((destructor)) void last_of_all() {
    ask_cheaply(100);
}

std::jmp_buf escape;

/* Its buffer keeps whatever the abandoned call left on the stack. */
NOINLINE void ask_from_deep_down() {
    volatile char buffer[1 << 16];
    buffer[0] = 0;
    int device;
    cudaGetDevice(&device);
    ask_cheaply(1000 + buffer[0]);
}

} // namespace

namespace geometry {
template <typename Number> struct mesh {
    NOINLINE Number refine(int) const {
        properties_buffer properties;
        return cudaGetDeviceProperties(&properties, 0) + 1; // site: member
    }
};
} // namespace geometry

int main() {
    standin_during_next_sync([] { throw 42; });
    try {
        cudaDeviceSynchronize();
    } catch (int thrown) {
        printf("caught %d\n", thrown);
    }
    ask_from_deep_down();

    standin_during_next_sync([] { std::longjmp(escape, 1); });
    if (!setjmp(escape))
        cudaDeviceSynchronize();
    ask_from_deep_down();

    for (int level = 0; level < 20; level++)
        geometry::mesh<float>().refine(level);
}
