/* Pairs of the driver's events, kept for each context. Nothing here waits, initialises CUDA or
 * touches a stream that is being captured. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "common/format.h"

struct event_pair {
    struct gpu_sample_entry sample;
    void *events[2], *stream;
    uint16_t end_ticks;
    bool has_ended, is_wanted;
    atomic_bool is_submitted;
    struct event_pair *next;
};

/* How many have been begun and not yet collected, in all contexts. */
extern atomic_uint event_pairs_pending;

/* Records the first event on a stream of the current context. NULL if that cannot be done now. */
struct event_pair *event_pairs_begin(void *stream);

/* Records the second. False if that failed. */
bool event_pairs_end(struct event_pair *pair);

/* Hands each submitted pair of the current context that the GPU has passed to `take`, with its
 * times filled in. */
void event_pairs_collect(void (*take)(const struct gpu_sample_entry *));

/* In a forked child. */
void event_pairs_abandon(void);
