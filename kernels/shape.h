/* The launch shape of the kernels that stream through memory, as the grid demo's sweep chose it. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WARP_THREADS = 32, MOST_BLOCK_THREADS = 256 };

struct shape {
    unsigned blocks, block_threads;
};

static inline size_t divide_rounding_up(size_t count, size_t divisor) {
    return (count + divisor - 1) / divisor;
}

/* At least `threads` threads, in whole warps, and never no block: CUDA refuses an empty grid. */
struct shape shape_for(size_t threads, int multiprocessors);

#ifdef __cplusplus
}
#endif
