#include "compare.h"
#include "launch.cuh"

constexpr int BYTES_PER_THREAD = 64;

__global__ void find_difference(const uint8_t *actual, size_t bytes, const uint8_t *expected,
                                size_t period_bytes, unsigned long long *first_difference) {
    size_t first = span_start(BYTES_PER_THREAD) + lane();
    size_t end = min(bytes, first + BYTES_PER_THREAD * WARP_THREADS);
    for (size_t i = first; i < end; i += WARP_THREADS)
        if (actual[i] != expected[i < period_bytes ? i : i % period_bytes]) {
            atomicMin(first_difference, i);
            return;
        }
}

int compare_launch(const uint8_t *actual, size_t bytes, const uint8_t *expected,
                   size_t period_bytes, unsigned long long *first_difference, int multiprocessors) {
    return launch(find_difference, span_threads(bytes, BYTES_PER_THREAD), multiprocessors, actual,
                  bytes, expected, period_bytes, first_difference);
}
