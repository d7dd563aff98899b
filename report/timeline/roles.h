/* One site may launch one grid for very different work, as a backward node does for a model's
 * layers and for its head. The work that comes just before tells those roles apart. Or the work may
 * change for good at some point of the run. */
#pragma once

#include "timeline/samples.h"

/* All zeroes has none. */
struct roles {
    const struct call *calls;
    const uint16_t *of_call;
    struct index times, eras; /* only for sites whose samples are far apart */
};

struct roles roles_of(const struct process *process, timed_samples samples);

/* For a call of the ring. 0 unless its role has a time of its own. */
double roles_ns(const struct roles *roles, const struct call *call);
