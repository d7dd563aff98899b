/* Computes a hash for each word, and keeps, deletes or guards the store of it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "anywhere.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SCRAMBLE_ROUNDS = 8 };

enum scramble_variant {
    SCRAMBLE_KEPT,
    SCRAMBLE_DELETED,
    SCRAMBLE_FLAG_GUARD,  /* stores if `limit` is not 0 */
    SCRAMBLE_VALUE_GUARD, /* stores the hashes that are under `limit` */
    SCRAMBLE_VARIANTS
};

struct scramble_task {
    enum scramble_variant variant;
    uint32_t *output;
    size_t words;
    uint32_t limit; /* With 0, neither guard lets a store through. */
};

ANYWHERE uint32_t scramble_word(size_t word) {
    uint32_t bits = (uint32_t)word + 1;
    for (int round = 0; round < SCRAMBLE_ROUNDS; round++)
        bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    return bits;
}

/* With a device pointer in `task`. Returns a cudaError_t. */
int scramble_launch(struct scramble_task task, int multiprocessors);

/* The same on the CPU. */
void scramble_reference(struct scramble_task task);

#ifdef __cplusplus
}
#endif
