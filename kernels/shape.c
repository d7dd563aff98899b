#include "shape.h"

struct shape shape_for(size_t threads, int multiprocessors) {
    /* A small problem gets smaller blocks, so that it still reaches every SM. */
    unsigned block_threads = MOST_BLOCK_THREADS;
    while (block_threads > WARP_THREADS && threads / block_threads < 2 * (size_t)multiprocessors)
        block_threads /= 2;
    size_t blocks = divide_rounding_up(threads, block_threads);
    return (struct shape){blocks ? (unsigned)blocks : 1, block_threads};
}
