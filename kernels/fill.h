/* Fills memory with the same bytes through stores of 8, 32 or 128 bits. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "anywhere.h"

#ifdef __cplusplus
extern "C" {
#endif

enum fill_variant {
    FILL_8, /* In these three a thread writes the same number of bytes. */
    FILL_32,
    FILL_128,
    FILL_8_ONCE, /* In these a thread makes one store. */
    FILL_32_ONCE,
    FILL_128_ONCE,
    FILL_VARIANTS
};

struct fill_task {
    enum fill_variant variant;
    uint8_t *output; /* aligned to 16 bytes */
    size_t bytes;
};

/* Different for each word, yet so cheap that the store is what a byte costs. */
ANYWHERE uint32_t fill_word(size_t word) {
    return (uint32_t)word * 0x9e3779b1U + 0x7f4a7c15U;
}

ANYWHERE uint8_t fill_byte(size_t byte) {
    return (uint8_t)(fill_word(byte / 4) >> byte % 4 * 8);
}

/* With a device pointer in `task`. Returns a cudaError_t. */
int fill_launch(struct fill_task task, int multiprocessors);

/* The same on the CPU. */
void fill_reference(struct fill_task task);

#ifdef __cplusplus
}
#endif
