/* Compares a result with its reference where it lies, which is faster than to fetch gigabytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lowers `*first_difference` to the offset of the first byte of `actual` that differs from
 * `expected`, which repeats after `period_bytes`. With device pointers. Returns a cudaError_t. */
int compare_launch(const uint8_t *actual, size_t bytes, const uint8_t *expected,
                   size_t period_bytes, unsigned long long *first_difference, int multiprocessors);

#ifdef __cplusplus
}
#endif
