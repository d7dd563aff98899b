/* One root cause, with all that is needed to fix it. */
#pragma once

#include "code/loops.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

extern const char *const severity_names[3];

/* Against a baseline. */
enum standing { UNCOMPARED, KNOWN, GROWN, NEW_SINCE };

struct cost {
    uint64_t ns;
    bool hides_waiting; /* Some of the time may have gone to the GPU's work, and is left out. */
};

struct caller {
    const struct frame *frame;
    uint64_t calls, total_ns;
};

struct finding {
    const struct rule *rule;
    enum severity severity;
    const char *fingerprint;
    const char *headline, *evidence, *advice; /* `evidence` may be NULL */

    site_list sites;   /* costliest first */
    struct site *lead; /* the one to show; for churn it may be a destroying site */
    const struct api *api;
    const struct trace *trace; /* the lead's */
    struct repetition repetition;
    LIST(struct caller) callers; /* costliest first; empty if there is only one */
    process_list processes;
    size_t place_count; /* distinct source lines */

    uint64_t calls, median_ns;
    uint64_t total_ns;     /* with the calls that follow these up, such as the frees */
    uint64_t start_up_ns;  /* of that, what first calls took beyond the usual */
    uint64_t avoidable_ns; /* summed over threads and processes */
    double share;          /* the most that it is of any one process's run time */
    bool has_saving, is_saving_a_limit;
    uint64_t saving_ns; /* off the run's wall time */

    enum standing standing;
    uint64_t baseline_calls;
    bool fails_gate;
};

typedef LIST(struct finding *) finding_list;

static inline const struct frame *finding_location(const struct finding *finding) {
    return trace_location(finding->trace);
}
