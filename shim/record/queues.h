/* Follows which streams may still have work, from the calls that queue it and those that wait. */
#pragma once

#include "record/streams.h"

/* A thread's own. */
struct queue_history {
    uint64_t latest_work;         /* when the thread last queued any, in ticks */
    struct stream *latest_stream; /* and where; NULL if it has not */
    uint64_t latest_target;       /* what it has waited for since; 0 for nothing */
};

/* What a call did. */
struct queue_use {
    struct stream *stream; /* NULL if it has none */
    uint64_t event;
    bool queues_work;
    enum api_wait waits;
};

extern atomic_uint queues_busy_count HOT_DATA;

/* Whether any thread's work may be on the GPU. */
static inline bool queues_may_be_busy(void) {
    return atomic_load_explicit(&queues_busy_count, memory_order_relaxed);
}

/* 0 is for "never". */
static inline uint64_t queues_time(const struct observation *seen) {
    return seen->start + 1;
}

ALWAYS_INLINE void queues_add_work(struct queue_history *history, struct stream *stream,
                                   const struct observation *seen) {
    *history = (struct queue_history){.latest_work = queues_time(seen), .latest_stream = stream};
    atomic_store_explicit(&stream->latest_work, queues_time(seen), memory_order_relaxed);
    if (UNLIKELY(!stream->may_be_busy) && !atomic_exchange(&stream->may_be_busy, true))
        queues_busy_count++;
}

/* Returns true for a wait that cannot have left the GPU idle; see `covered_waits`. */
bool queues_follow(struct queue_history *history, const struct observation *seen,
                   struct queue_use use, int32_t device);

void queues_record_event(struct stream *stream, uint64_t handle);

/* Whoever waits for the stream now waits for the event's work too. An event from a capture draws
 * the stream into that. */
void queues_await_event(struct stream *stream, uint64_t handle);

/* After a wait for all of its streams. */
void queues_drain_context(struct context context, const struct observation *seen);

/* For the stream that began it. */
void queues_end_capture(struct stream *origin);

/* In a forked child. */
void queues_abandon_all(void);
