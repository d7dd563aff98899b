/* Copies words with their bits inverted, in a grid-stride loop that suits any launch shape. */
#pragma once

#include <stdint.h>

#include "shape.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { STREAM_VECTOR_WORDS = 4 }; /* what a thread moves in one turn of the loop */

struct stream_task {
    const uint32_t *input; /* aligned to 16 bytes, as the output is */
    uint32_t *output;
    size_t words;
};

/* How many blocks of this size one SM holds at a time. Returns a cudaError_t. */
int stream_resident_blocks(int *blocks, unsigned block_threads);

/* With device pointers in `task`, and at least a warp in a block. Returns a cudaError_t. */
int stream_launch(struct stream_task task, struct shape shape);

/* The same on the CPU. */
void stream_reference(struct stream_task task);

#ifdef __cplusplus
}
#endif
