/* Ticks: the processor's cycle counter where the kernel trusts it, and nanoseconds elsewhere. */
#pragma once

#include "base/nanoseconds.h"
#include "x86_64/arch.h"

extern bool clock_uses_cycles;

static inline uint64_t clock_ticks(void) {
    return clock_uses_cycles ? arch_cycle_counter() : clock_ns(CLOCK_MONOTONIC);
}

/* Notes when the process, or a forked child, began. */
void clock_start(void);

/* Chooses the clock, and writes the start into a new profile. */
void clock_describe(struct profile_header *header);

/* Stores a fresh pair. The further apart two pairs are, the better ticks convert to time. */
void clock_calibrate(struct profile_header *header);
