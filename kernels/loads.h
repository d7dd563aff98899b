/* Copies words with their bits inverted, through plain, __restrict__ or __ldg loads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum loads_variant { LOADS_PLAIN, LOADS_RESTRICT, LOADS_LDG, LOADS_VARIANTS };

struct loads_task {
    enum loads_variant variant;
    const uint32_t *input;
    uint32_t *output; /* does not overlap the input */
    size_t words;
};

/* With device pointers in `task`. Returns a cudaError_t. */
int loads_launch(struct loads_task task, int multiprocessors);

/* The same on the CPU. */
void loads_reference(struct loads_task task);

#ifdef __cplusplus
}
#endif
