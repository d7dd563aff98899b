#include "record/host_memory.h"

#include "base/lock.h"
#include "base/memory.h"

enum { MAX_RANGES = 16384 };

static struct range {
    uintptr_t start;
    uint64_t bytes;
} ranges[MAX_RANGES];
static size_t range_count;
static bool has_overflowed;

void host_memory_add(uintptr_t start, uint64_t bytes) {
    if (range_count < MAX_RANGES)
        ranges[range_count++] = (struct range){start, bytes};
    else
        has_overflowed = true;
}

void host_memory_remove(uintptr_t start) {
    for (size_t i = range_count; i--;) {
        if (ranges[i].start == start) {
            ranges[i] = ranges[--range_count];
            return;
        }
    }
}

bool host_memory_is_pageable(uintptr_t address) {
    lock_acquire();
    bool may_be_pinned = has_overflowed;
    for (size_t i = 0; i < range_count && !may_be_pinned; i++)
        may_be_pinned = address - ranges[i].start < ranges[i].bytes;
    lock_release();
    /* Device memory has addresses in the process too, but the processor cannot read them. */
    return !may_be_pinned && memory_is_readable(address);
}
