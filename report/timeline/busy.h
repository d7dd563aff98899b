/* Divides a device's busy time among the sites whose work it ran. */
#pragma once

#include "timeline/timeline.h"

struct piece {
    struct span gpu;
    size_t call;
    const struct graph_member *origin; /* NULL if that is the call itself */
};

typedef LIST(struct piece) piece_list;

/* Adds to the timeline's `busy` and `devices`. The pieces come by their starts. Those that run side
 * by side share that time equally. */
void busy_share_out(struct timeline *timeline, int device, piece_list pieces);
