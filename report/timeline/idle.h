/* Works out when each device was busy, and what the host was doing whenever it was not. */
#pragma once

#include "timeline/timeline.h"

/* Fills in the timeline's `devices`, `busy`, `idle` and `host`. */
void idle_explain(struct timeline *timeline);

/* Idle time that has one cause and one site, and is in one piece. */
struct idle_stretch {
    struct span span;
    int device;
    enum idle_cause cause;
    const struct site *site, *from; /* as in struct charge */
};

typedef LIST(struct idle_stretch) idle_stretch_list;

/* Those that reach into a span, which may lie outside the steady state. They are in no order. */
idle_stretch_list idle_stretches_in(const struct timeline *timeline, struct span wanted);
