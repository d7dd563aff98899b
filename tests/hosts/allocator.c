/* An imitation of PyTorch's caching allocator. With -DCORE it is the library that takes the
 * reports, and otherwise the one that makes them. */
#include <pthread.h>
#include <stdbool.h>

#include "host.h"

struct device {
    int8_t type, index;
};

void report_usage(
    void *address, int64_t bytes, size_t allocated, size_t reserved,
    struct device device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
void report_failure(int64_t bytes, size_t allocated, size_t reserved, struct device device) __asm__(
    "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");

#ifdef CORE

uint64_t reports_digest; /* of all that has arrived, but for the addresses */

void report_usage(void *address, int64_t bytes, size_t allocated, size_t reserved,
                  struct device device) {
    REQUIRE(address);
    report_failure(bytes, allocated, reserved, device);
}

void report_failure(int64_t bytes, size_t allocated, size_t reserved, struct device device) {
    __atomic_fetch_add(&reports_digest,
                       (uint64_t)bytes * 3 + allocated * 5 + reserved * 7 + (uint64_t)device.index,
                       __ATOMIC_RELAXED);
}

#else

enum { TYPE_HOST, TYPE_CUDA, DEVICES = 2, ROUNDING = 512, PAGE_BYTES = 2 << 20 };
enum mode { CACHING, EXPANDABLE, UNCACHED, WITHOUT_SUMS };

struct block {
    void *address;
    size_t bytes;
    int device;
    struct block *next;
};

struct block *tensor_new(size_t bytes, int device);
void tensor_free(struct block *block);

int allocator_mode;
size_t allocator_most_reserved = SIZE_MAX, allocator_peaks[DEVICES], allocator_reserved[DEVICES];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static size_t allocated[DEVICES];
static struct block *cached;

static struct block *reserve(size_t bytes, int device) {
    if (allocator_reserved[device] + bytes > allocator_most_reserved)
        return NULL;
    struct block *block = malloc(sizeof *block);
    REQUIRE(block);
    *block = (struct block){block, bytes, device, NULL};
    void *handle;
    for (size_t done = 0; allocator_mode == EXPANDABLE && done < bytes; done += PAGE_BYTES)
        cuMemCreate(&handle, PAGE_BYTES, &(struct memory_properties){1, 0, 1, device, {0}}, 0);
    if (allocator_mode != EXPANDABLE)
        REQUIRE(!cudaMalloc(&block->address, bytes));
    allocator_reserved[device] += bytes;
    return block;
}

/* A block is used again only for its own size, so the pool fragments easily. */
struct block *tensor_new(size_t bytes, int device) {
    bytes = (bytes + ROUNDING - 1) / ROUNDING * ROUNDING;
    pthread_mutex_lock(&mutex);
    struct block **place = &cached;
    while (*place && ((*place)->bytes != bytes || (*place)->device != device))
        place = &(*place)->next;
    struct block *block = *place;
    if (block)
        *place = block->next;
    else
        block = reserve(bytes, device);
    struct device where = {TYPE_CUDA, (int8_t)device};
    allocated[device] += block ? bytes : 0;
    if (allocated[device] > allocator_peaks[device])
        allocator_peaks[device] = allocated[device];
    if (!block)
        report_failure((int64_t)bytes, allocated[device], allocator_reserved[device], where);
    else if (allocator_mode == WITHOUT_SUMS)
        report_usage(block->address, (int64_t)bytes, 0, 0, where);
    else if (allocator_mode != UNCACHED)
        report_usage(block->address, (int64_t)bytes, allocated[device], allocator_reserved[device],
                     where);
    report_usage(&mutex, 1 << 30, 1 << 30, 0, (struct device){TYPE_HOST, -1});
    pthread_mutex_unlock(&mutex);
    return block;
}

void tensor_free(struct block *block) {
    pthread_mutex_lock(&mutex);
    allocated[block->device] -= block->bytes;
    if (allocator_mode == UNCACHED) {
        cudaFree(block->address);
        free(block);
    } else {
        report_usage(block->address, -(int64_t)block->bytes, allocated[block->device],
                     allocator_reserved[block->device],
                     (struct device){TYPE_CUDA, (int8_t)block->device});
        block->next = cached;
        cached = block;
    }
    pthread_mutex_unlock(&mutex);
}

#endif
