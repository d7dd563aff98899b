/* Works out when each device was busy, and what the host was doing whenever it was not. */
#pragma once

#include "timeline/timeline.h"

/* A longer pause between two calls is the program's own work, and not the making of a launch. */
enum { LONG_GAP_NS = 200 * 1000 };

/* A host function holds up its stream, but the GPU idles meanwhile. */
bool call_occupies_gpu(const struct call *call);

/* Fills in the timeline's `devices` and `idle`. */
void idle_explain(struct timeline *timeline);
