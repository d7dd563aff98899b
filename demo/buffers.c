#include "buffers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bench.h"
#include "common.h"
#include "compare.h"

#define NO_DIFFERENCE ULLONG_MAX

enum { HUGE_PAGE_BYTES = 2 << 20 };

static int comparisons;

void *device_allocate(size_t bytes) {
    void *device = NULL;
    cudaError_t status = cudaMalloc(&device, bytes);
    if (status != cudaSuccess)
        demo_exit(EXIT_WRONG_RESULT, "cannot allocate %zu bytes on the GPU: %s", bytes,
                  cudaGetErrorString(status));
    return device;
}

void device_poison(void *device, size_t bytes) {
    CHECK(cudaMemset(device, POISON_BYTE, bytes));
}

struct mirror mirror_allocate(size_t bytes) {
    void *device = device_allocate(bytes), *host;
    if (posix_memalign(&host, HUGE_PAGE_BYTES, bytes ? bytes : 1))
        demo_exit(EXIT_WRONG_RESULT, "cannot allocate %zu bytes on the host", bytes);
    /* Faults on gigabytes of small pages take longer than all the kernels. A refusal is harmless.
     */
    madvise(host, bytes, MADV_HUGEPAGE);
    return (struct mirror){host, device, bytes};
}

void mirror_free(struct mirror mirror) {
    CHECK(cudaFree(mirror.device));
    free(mirror.host);
}

void mirror_upload(struct mirror mirror) {
    CHECK(cudaMemcpy(mirror.device, mirror.host, mirror.bytes, cudaMemcpyHostToDevice));
}

void mirror_randomise(struct mirror mirror) {
    uint64_t seed = 1, *words = mirror.host;
    size_t count = mirror.bytes / sizeof *words;
    for (size_t i = 0; i < count; i++)
        words[i] = demo_random(&seed);
    uint64_t last = demo_random(&seed);
    memcpy(words + count, &last, mirror.bytes % sizeof last);
    mirror_upload(mirror);
}

static size_t first_difference(const void *actual, size_t bytes, struct mirror expected) {
    static unsigned long long *on_device;
    unsigned long long offset;
    if (!on_device)
        on_device = device_allocate(sizeof offset);
    CHECK(cudaMemset(on_device, 0xff, sizeof offset));
    CHECK(compare_launch(actual, bytes, expected.device, expected.bytes, on_device,
                         bench_multiprocessors()));
    CHECK(cudaMemcpy(&offset, on_device, sizeof offset, cudaMemcpyDeviceToHost));
    return offset;
}

/* The comparison is a kernel too, and every other check rests on it. */
static void require_planted_difference_found(uint8_t *actual, size_t bytes,
                                             struct mirror expected) {
    size_t last = bytes - 1;
    CHECK(cudaMemset(actual + last, ~((uint8_t *)expected.host)[last % expected.bytes], 1));
    if (first_difference(actual, bytes, expected) != last)
        demo_exit(EXIT_WRONG_RESULT, "the comparison missed a wrong byte at %zu", last);
}

void require_equal(const char *name, void *actual, size_t bytes, struct mirror expected) {
    size_t offset = first_difference(actual, bytes, expected);
    if (offset != NO_DIFFERENCE)
        demo_exit(EXIT_WRONG_RESULT, "%s differs from the CPU reference at byte %zu", name, offset);
    if (comparisons++ == 0 && bytes)
        require_planted_difference_found(actual, bytes, expected);
}

void print_comparisons(void) {
    printf("\n%d results equal to the CPU reference\n", comparisons);
}
