/* The calls that could mark a program's steps. All of this depends on their order alone. */
#pragma once

#include "profile/model.h"

/* The calls with one stack and API. One that comes once in each step can mark the steps. */
struct marker {
    const struct site *site;
    LIST(size_t) calls; /* in the ring; of several with no work between them, only the first */
    size_t all_calls;
    uint64_t calls_in_run;
    uint64_t rounds;         /* in the whole run, of which the ring may hold only the end */
    bool is_on_first_thread; /* the one that made the process's first CUDA call */
    double thread_share;     /* of all work, that of the threads that make it */
    bool cuts_evenly;        /* It cuts much of the work into pieces that are mostly alike. */
    bool holds_backward;     /* PyTorch's autograd threads make calls in most of its rounds. */
};

typedef LIST(struct marker *) marker_list;

static inline uint64_t marker_key(const struct site *site) {
    const struct stack *stack = site->stack && site->stack->twin ? site->stack->twin : site->stack;
    return hash_mix((uintptr_t)stack, (uintptr_t)site->api);
}

/* Those that come at least twice in the ring, rarest first. */
marker_list markers_of(const struct process *process);

/* Whether other calls have gone on for several of its rounds since its last. */
bool marker_is_overdue(const struct marker *marker);

/* Whether one comes once between most calls of the other, as two calls in one loop's body do. */
bool markers_alternate(const struct marker *one, const struct marker *other);

/* Whether one or another of them comes in every round of `frequent`. */
bool markers_fill_rounds(marker_list rare, const struct marker *frequent);

/* How often `frequent` comes in each round of `rare`; 0 unless that is the same in all. */
size_t marker_times_in_round(const struct marker *frequent, const struct marker *rare);

static inline bool call_is_work(const struct call *call) {
    return call->flags & CALL_QUEUES_WORK || call->kinds & (1U << COUNT_LAUNCH | 1U << COUNT_COPY);
}
