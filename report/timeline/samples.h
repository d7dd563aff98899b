/* The sampled pairs of events, set beside the calls of the ring. */
#pragma once

#include "profile/model.h"

enum { RING_SLACK_NS = 500 }; /* The ring keeps its times less finely than a sample does. */

struct timed_sample {
    const struct gpu_sample *sample;
    double ns;
    double lag_ns; /* from the start of the call until the GPU reached the first event */
};

typedef LIST(struct timed_sample) timed_samples;

/* NULL if the ring has lost it. */
const struct call *sampled_call(const struct process *process, const struct gpu_sample *sample);

/* A sample of the last work before a wait shows when the wait could have ended. This is the mean
 * time by which such waits ended later, as they do when the host has no core free; NAN without such
 * a sample. */
double samples_late_wake_ns(const struct process *process, timed_samples samples);
