/* The parts of the kernels that run without a GPU: the reciprocal and the launch shape. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../kernels/reciprocal.h"
#include "../../kernels/shape.h"
#include "suite.h"

/* In 64 bits, where INT32_MIN % -1 is defined. */
static bool is_exact(uint32_t n, uint32_t divisor) {
    int32_t signed_n = (int32_t)n, signed_divisor = (int32_t)divisor;
    bool exact = unsigned_remainder(n, unsigned_reciprocal_of(divisor)) == n % divisor &&
                 signed_remainder(signed_n, signed_reciprocal_of(signed_divisor)) ==
                     (int64_t)signed_n % signed_divisor;
    if (!exact)
        printf("%#x %% %#x is wrong\n", n, divisor);
    return exact;
}

/* The error of a reciprocal grows with the dividend, and first shows next to a multiple. */
static bool is_exact_at_edges(uint32_t divisor) {
    const uint32_t half = 1U << 31, magnitude = divisor > half ? -divisor : divisor;
    const uint32_t last_signed_multiple = half / magnitude * magnitude;
    const uint32_t edges[] = {0,
                              half,
                              divisor,
                              -divisor,
                              UINT32_MAX / divisor * divisor,
                              last_signed_multiple,
                              last_signed_multiple - magnitude,
                              -last_signed_multiple,
                              magnitude - last_signed_multiple};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        if (!is_exact(edges[i] - 1, divisor) || !is_exact(edges[i], divisor) ||
            !is_exact(edges[i] + 1, divisor))
            return false;
    return true;
}

static void reciprocal_is_exact_for_small_divisors(void) {
    bool exact = true;
    for (uint32_t divisor = 1; exact && divisor <= 1 << 16; divisor++)
        exact = is_exact_at_edges(divisor) && is_exact_at_edges(-divisor);
    CU_ASSERT(exact);
}

static void reciprocal_is_exact_around_powers_of_two(void) {
    for (uint32_t power = 4; power; power *= 2)
        for (uint32_t divisor = power - 3; divisor <= power + 3; divisor++)
            CU_ASSERT(is_exact_at_edges(divisor) && is_exact_at_edges(-divisor));
}

static void reciprocal_is_exact_for_random_values(void) {
    unsigned short seed[3] = {1, 2, 3};
    bool exact = true;
    for (int i = 0; exact && i < 500000; i++) {
        /* Divisors of every length are equally likely. */
        uint32_t divisor = (uint32_t)jrand48(seed) >> i % 32;
        exact =
            !divisor || (is_exact((uint32_t)jrand48(seed), divisor) && is_exact_at_edges(divisor));
    }
    CU_ASSERT(exact);
}

static void shape_has_enough_threads_and_no_spare_block(void) {
    const size_t counts[] = {1, 31, 32, 33, 8447, 100003, ((size_t)1 << 32) + 1};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct shape shape = shape_for(counts[i], 132);
        size_t threads = (size_t)shape.blocks * shape.block_threads;
        CU_ASSERT(threads >= counts[i] && threads - shape.block_threads < counts[i]);
        CU_ASSERT(shape.block_threads % WARP_THREADS == 0);
        CU_ASSERT(shape.block_threads <= MOST_BLOCK_THREADS);
    }
    CU_ASSERT_EQUAL(shape_for(0, 132).blocks, 1);
}

static void shape_spreads_a_small_problem_over_all_multiprocessors(void) {
    CU_ASSERT(shape_for(10000, 132).blocks >= 2 * 132);
    CU_ASSERT_EQUAL(shape_for(10000, 8).block_threads, MOST_BLOCK_THREADS);
}

CU_TestInfo kernel_tests[] = {
    TEST(reciprocal_is_exact_for_small_divisors),
    TEST(reciprocal_is_exact_around_powers_of_two),
    TEST(reciprocal_is_exact_for_random_values),
    TEST(shape_has_enough_threads_and_no_spare_block),
    TEST(shape_spreads_a_small_problem_over_all_multiprocessors),
    CU_TEST_INFO_NULL,
};
