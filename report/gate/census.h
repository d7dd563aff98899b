/* The exact totals of a whole run, and the loops that each call lies in. */
#pragma once

#include "analysis/report.h"

/* One loop statement, reached by one chain of outer loops and of the user's calls. */
struct census_loop {
    const struct loop_name *name; /* NULL for the inferred steps of calls whose loops are unknown */
    /* As the work directly in it shows; 0 if it has none. The warm-up is a part of the rounds. */
    uint64_t rounds, warm_up;
    bool is_step_loop;
    const struct frame *frame;         /* NULL like the name */
    LIST(struct census_call *) direct; /* the work that is in no inner loop */
};

/* The sites of all processes that have one trace, API and kernel. */
struct census_call {
    site_list sites;
    const struct trace *trace;
    const char *kernel;               /* or "" */
    const struct loop_name *line;     /* the user's */
    const char *around;               /* see source_around() */
    const struct frame *caller;       /* the next of the user's lines beyond that; or NULL */
    const char *around_caller;        /* or else its function; or "" */
    LIST(struct census_loop *) loops; /* outermost first */
    uint64_t totals[MEASURES], starts[MEASURES]; /* The second are those in the warm-up steps. */
    bool outlasts_set_up; /* It comes in or after the steps, or its process has none. */
    bool is_suppressed;   /* for step-growth */
    bool follows_clock;   /* It is on a thread that gives no work and pauses between its calls. */
};

typedef LIST(struct census_call *) census_calls;

census_calls census_of(const struct report *report);

uint64_t census_site_total(const struct site *site, size_t measure);

/* The first steady step among the recent ones. 0 if the ring has lost the warm-up, or if several
 * threads mark the steps: one of them may then do all its work during another's first step. */
static inline size_t census_warm_up(const struct steps *steps) {
    bool has_one_thread = !steps->marker || steps->marker->threads == 1;
    return steps_are_all_recent(steps) && has_one_thread ? steps->first_steady : 0;
}

static inline bool measure_is_work(size_t measure) {
    return measure == COUNT_LAUNCH || measure == COUNT_COPY;
}

/* Launches and copies are work, and mark the rounds of a loop. No call is both. */
static inline uint64_t census_work(const uint64_t counts[MEASURES]) {
    return counts[COUNT_LAUNCH] + counts[COUNT_COPY];
}

static inline bool census_is_directly_in(const struct census_call *call,
                                         const struct census_loop *loop) {
    return call->loops.count && call->loops.items[call->loops.count - 1] == loop;
}
