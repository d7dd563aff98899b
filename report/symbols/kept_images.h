/* Images that outlast one analysis, for a command that makes many. Opening a large library and
 * sorting its symbols takes longer than all the rest. */
#pragma once

#include "symbols/image.h"

/* All zeroes is none. */
struct kept_images {
    struct images opened;
    struct index binaries; /* by path and identity */
    /* What the latest analysis opened itself. It must outlast that one's part of the arena. */
    struct binary *noted;
    size_t noted_count;
};

/* Before an analysis: gives it copies, so that what it adds to them goes with its memory. */
void kept_images_lend(struct kept_images *kept, const struct run *run, struct images *images);

/* After it, and then once its memory has been released. */
void kept_images_note(struct kept_images *kept, const struct run *run, const struct images *images);
void kept_images_open_noted(struct kept_images *kept);
