/* How the lanes of one access lie in memory. */
#pragma once

#include "kernels/warp.h"

enum { SECTOR_BYTES = 32 };

struct footprint {
    uint32_t sectors, needed_sectors;
    uint64_t stride; /* between most neighbours; 0 if there is no such distance */
};

/* An unknown address is taken to be as good as can be. */
struct footprint footprint_of(const struct event *access);
