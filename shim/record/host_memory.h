/* Tells pageable memory from pinned, managed and device memory, without asking CUDA. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Pinned and managed ranges. These two need the lock. */
void host_memory_add(uintptr_t start, uint64_t bytes);
void host_memory_remove(uintptr_t start);

bool host_memory_is_pageable(uintptr_t address);
