/* The GPU's side of a process: a queue for each stream, the edges that events make between them,
 * and the legacy stream's barrier. It is fed calls in the order in which they were made. */
#pragma once

#include "profile/model.h"
#include "timeline/machine.h"

enum { MAX_MODEL_DEVICES = 64 };

/* When a queue will be empty, and since when it has not been. */
struct backlog {
    uint64_t until_ns, since_ns;
};

struct device_model {
    struct backlog legacy, blocking, all;
    uint64_t room_until_ns; /* when it would be done if it were always full */
    uint64_t in_flight[MAX_IN_FLIGHT], queued_count;
};

/* All zeroes is idle. */
struct stream_model {
    struct backlog streams[MAX_STREAMS];
    size_t last_stream; /* the highest number in use */
    struct device_model *devices[MAX_MODEL_DEVICES];
    struct index events; /* of struct backlog */
    uint64_t done_ns;    /* when all work so far will have ended */
};

struct span {
    uint64_t start_ns, end_ns;
};

/* Empty if it lies outside. */
static inline struct span span_within(struct span span, struct span bounds) {
    uint64_t start_ns = span.start_ns > bounds.start_ns ? span.start_ns : bounds.start_ns;
    uint64_t end_ns = span.end_ns < bounds.end_ns ? span.end_ns : bounds.end_ns;
    return (struct span){start_ns < end_ns ? start_ns : end_ns, end_ns};
}

static inline uint64_t span_overlap_ns(struct span one, struct span other) {
    struct span both = span_within(one, other);
    return both.end_ns - both.start_ns;
}

static inline bool spans_meet(struct span one, struct span other) {
    return one.start_ns < other.end_ns && other.start_ns < one.end_ns;
}

static inline uint64_t span_length_ns(struct span span) {
    return span.end_ns > span.start_ns ? span.end_ns - span.start_ns : 0;
}

struct work {
    uint64_t submitted_ns, duration_ns;
    uint64_t start_ns;   /* 0 unless that was measured */
    bool is_fused;       /* It is part of the work before it. */
    bool has_no_barrier; /* It is on a stream of its own instead of the legacy one. */
    bool shares_room;    /* Its duration was measured alone, so other work can slow it. */
};

static inline enum api_wait call_waits(const struct call *call) {
    return call->flags & CALL_WAIT_MASK;
}

static inline enum stream_kind call_stream_kind(const struct call *call) {
    return call->flags >> CALL_STREAM_SHIFT & 3;
}

static inline size_t call_device(const struct call *call) {
    return (unsigned)call->site->device % MAX_MODEL_DEVICES;
}

struct span stream_model_queue(struct stream_model *model, const struct call *call,
                               const struct work *work);

/* For every call: the first before its work is queued, and the second after that. */
void stream_model_await_events(struct stream_model *model, const struct call *call);
void stream_model_record_events(struct stream_model *model, const struct call *call);

/* What the call would have to wait for. For a copy, that is the work before it. */
struct backlog stream_model_awaited(struct stream_model *model, const struct call *call);

/* A wait is known to have ended by then, and so has the work that it waited for. */
void stream_model_settle(struct stream_model *model, const struct call *call, uint64_t ended_ns);

/* When the call's device has room for one more launch. */
uint64_t stream_model_room_ns(struct stream_model *model, const struct call *call);

/* Whether the call does nothing but wait, or move a few bytes and wait. */
bool call_only_waits(const struct call *call);
