/* Places a process's recent work on the GPU, given when its calls were really made. */
#pragma once

#include "timeline/durations.h"
#include "timeline/stream_model.h"

enum { NO_CALL = UINT32_MAX };

/* What the model has made of one call. */
struct placed_call {
    struct span gpu;  /* empty unless it queued work */
    uint64_t mark_ns; /* its start, or the end of all earlier work if that is later */
    uint64_t own_ns;  /* its time on the host, without waiting for the GPU or for room in a queue */
    /* The call that the host came from: its thread's previous one, or another thread's that it had
     * been waiting for. */
    uint32_t previous;
    bool is_on_feeder;       /* Its thread gives the GPU work. */
    bool is_measured;        /* by CUPTI */
    uint16_t error_permille; /* of the length of its work */
};

struct schedule {
    const struct process *process;
    struct durations durations;
    struct placed_call
        *placed; /* for each of the process's calls, and one more with the last mark */
    size_t thread_count;
    double scale;      /* of the sampled durations, so that they fit the waits that were seen */
    bool seems_shared; /* with another process */
    bool has_parallel_feeders; /* The replay cannot know how such threads depend on each other. */
};

struct schedule schedule_of(const struct process *process);

/* Those of one call, by their starts. */
struct activities {
    const struct activity *items;
    size_t count;
};

/* For calls in their order: `next` begins at 0, and keeps the place. */
struct activities activities_of(const struct process *process, const struct call *call,
                                size_t *next);

/* When its work reaches the GPU's queue. A copy that waits begins during the call. */
uint64_t call_submitted_ns(const struct call *call, uint64_t start_ns, uint64_t duration_ns);

/* Whether the call's time is that of its own copy. */
static inline bool call_is_long_copy(const struct call *call) {
    return call->flags & CALL_QUEUES_WORK && call_waits(call) && !call_only_waits(call);
}

/* A host function holds up its stream, but the GPU idles meanwhile. */
static inline bool call_occupies_gpu(const struct call *call) {
    return call->flags & CALL_QUEUES_WORK && call->site->api->effect != EFFECT_HOLD_STREAM;
}
