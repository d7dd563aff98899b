/* Takes remainders of each word, with a divisor that the compiler knows or does not know. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "anywhere.h"

#ifdef __cplusplus
extern "C" {
#endif

/* 1000 is among the constants that compile to the fewest instructions. 7, for one, takes more. */
enum { MODULO_CONSTANT_DIVISOR = 1000, MODULO_POWER_OF_TWO_DIVISOR = 1024 };

/* Remainders for each word in the compute-bound kernel. The memory-bound one takes one. */
enum { MODULO_ROUNDS = 64 };

enum modulo_form {
    MODULO_VARIABLE,
    MODULO_RECIPROCAL,
    MODULO_CONSTANT, /* for the two divisors above only */
};

struct modulo_task {
    enum modulo_form form;
    bool is_signed, is_compute_bound;
    uint32_t divisor;      /* not 0; if signed, the bits of an int32_t other than -1 */
    const uint32_t *input; /* aligned to 16 bytes, as the output is */
    uint32_t *output;      /* the XOR of the remainders of the input word and its successors */
    size_t words;
};

ANYWHERE uint32_t modulo_successor(uint32_t word) {
    return word * 1664525U + 1013904223U;
}

/* With device pointers in `task`. Returns a cudaError_t. */
int modulo_launch(struct modulo_task task, int multiprocessors);

/* The same on the CPU, with % for every form. */
void modulo_reference(struct modulo_task task);

#ifdef __cplusplus
}
#endif
