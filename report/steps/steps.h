/* The steps of one process, with what each one holds. */
#pragma once

#include "steps/choice.h"

/* What is measured in a step: the kinds of call, and then the bytes that it copies. */
enum { MEASURE_BYTES = COUNT_KINDS, MEASURES };

extern const char *const measure_names[MEASURES];

struct step {
    size_t first_call, end_call; /* in the ring */
    size_t marking_call;
    uint64_t start_ns, ns; /* on the host */
    uint64_t counts[MEASURES];
};

struct steps {
    const struct process *process;
    const struct frame *loop;          /* may be NULL */
    const struct region *region;       /* whose entries they are; or NULL */
    const struct site *marker;         /* without one */
    uint64_t count, warm_up;           /* in the whole run */
    LIST(struct step) recent;          /* the latest, as many as the ring holds */
    size_t first_steady;               /* among those */
    uint64_t unmarked;                 /* first steps that came before the marker's first round */
    const struct round_maxima *rounds; /* for those that it has lost; NULL if that is unknown */
};

/* NULL for a process without steps. */
const struct steps *steps_of(const struct process *process, struct symbolizer *symbolizer,
                             struct step_wish wish);

static inline bool steps_are_all_recent(const struct steps *steps) {
    return steps->recent.count >= steps->count;
}

static inline uint64_t call_measure(const struct call *call, size_t measure) {
    return measure == MEASURE_BYTES ? (call->kinds >> COUNT_COPY & 1) * (uint64_t)call->subject
                                    : call->kinds >> measure & 1;
}

/* NULL if the process has none of that name. */
const struct region *process_region(const struct process *process, const char *name);

/* "3 syncs", "0.25 launches", "4 MiB copied" */
const char *measure_text(size_t measure, double amount);
