/* Arithmetic on counts and times, which are never negative. */
#pragma once

#include <stdint.h>

static inline uint64_t less(uint64_t value, uint64_t part) {
    return value > part ? value - part : 0;
}

static inline void raise_to(uint64_t *value, uint64_t candidate) {
    *value = candidate > *value ? candidate : *value;
}
