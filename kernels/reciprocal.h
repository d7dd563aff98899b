/* Exact 32-bit remainders without a division, for a divisor that is known only at run time. */
#pragma once

#include <stdint.h>

#include "anywhere.h"

/* The quotient is (n * multiplier + addend) >> shift. The widths and the negation are those of the
 * GPU's instructions: a wide multiply-add, a funnel shift and a multiply-add. */
struct unsigned_reciprocal {
    uint64_t addend;
    uint32_t multiplier, shift, minus_divisor;
};

/* The quotient, rounded down, is (n * (2^32 + multiplier)) >> (32 + shift). */
struct signed_reciprocal {
    int32_t multiplier;
    uint32_t shift, minus_magnitude;
};

/* 2^shift / divisor lies between two integers, and one of them is always close enough. If that is
 * the lower one, n + 1 is multiplied instead of n, which is what the addend does. The divisor is
 * not 0. */
static inline struct unsigned_reciprocal unsigned_reciprocal_of(uint32_t divisor) {
    uint32_t shift = 63 - (uint32_t)__builtin_clz(divisor);
    /* One less, so that the multiplier of a power of two fits 32 bits. */
    uint64_t scale = ((uint64_t)1 << shift) - 1;
    uint32_t lower = (uint32_t)(scale / divisor);
    struct unsigned_reciprocal from_below = {lower, lower, shift, -divisor};
    struct unsigned_reciprocal from_above = {0, lower + 1, shift, -divisor};
    return scale % divisor <= scale >> 32 ? from_below : from_above;
}

ANYWHERE uint32_t unsigned_remainder(uint32_t n, struct unsigned_reciprocal by) {
    uint32_t quotient = (uint32_t)(((uint64_t)n * by.multiplier + by.addend) >> by.shift);
    return n + quotient * by.minus_divisor;
}

/* The divisor is not 0. Its sign has no effect on a remainder. */
static inline struct signed_reciprocal signed_reciprocal_of(int32_t divisor) {
    uint32_t magnitude = divisor < 0 ? -(uint32_t)divisor : (uint32_t)divisor;
    uint32_t shift = magnitude > 1 ? 31 - (uint32_t)__builtin_clz(magnitude - 1) : 0;
    uint64_t upper = ((uint64_t)1 << (32 + shift)) / magnitude + 1;
    struct signed_reciprocal reciprocal = {(int32_t)(uint32_t)upper, shift, -magnitude};
    return reciprocal;
}

/* For the GPU, the C expression compiles to a full 64-bit multiplication. __mulhi is fused with the
 * addition after it, and then needs a register cleared by the multiplier, which is the bottleneck.
 */
ANYWHERE int32_t high_product(int32_t a, int32_t b) {
    int64_t product;
#ifdef __CUDA_ARCH__
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
#else
    product = (int64_t)a * b;
#endif
    return (int32_t)(product >> 32);
}

/* With the sign of `n`, as % has it. Sums are unsigned because INT32_MIN % 1 wraps twice. */
ANYWHERE int32_t signed_remainder(int32_t n, struct signed_reciprocal by) {
    uint32_t high = (uint32_t)high_product(n, by.multiplier) + (uint32_t)n;
    uint32_t quotient = (uint32_t)((int32_t)high >> by.shift) + ((uint32_t)n >> 31);
    return (int32_t)((uint32_t)n + quotient * by.minus_magnitude);
}
