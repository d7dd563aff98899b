/* One root cause, with all that is needed to fix it. */
#pragma once

#include "frames/loops.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

extern const char *const severity_names[3];

/* Against a baseline. */
enum baseline_state { BASELINE_NONE, BASELINE_KNOWN, BASELINE_GROWN, BASELINE_NEW };

struct caller {
    const struct frame *frame;
    uint64_t calls, total_ns;
};

struct finding {
    const struct rule *rule;
    enum severity severity;
    const char *fingerprint;
    const char *headline, *evidence, *advice; /* `evidence` may be NULL */

    /* Where to show it. A finding that is not about calls needs only a trace and a process. */
    const struct trace *trace;
    const struct process *process;
    const struct api *api;      /* may be NULL */
    site_list sites;            /* costliest first; later rules do not see them */
    site_list suppressed_sites; /* of the same cause, but left out */
    site_list consequences;     /* calls that these cause; later rules do not see them either */
    const struct site *primary; /* whose trace it is; for churn it may be a destroying site */
    struct repetition repetition;
    const struct frame *library_loop; /* a dependency's loop beneath the user's line; or NULL */
    const struct trace *gap_start;    /* for a gap on the host, the call before it; or NULL */
    LIST(struct caller) callers;      /* costliest first; empty if there is only one */
    process_list processes;
    const struct kernel_use *kernel; /* for a flaw inside one; see engine/inspection.h */
    size_t line_count;               /* distinct source lines */

    uint64_t calls, median_ns;
    uint64_t total_ns;     /* with the calls that follow these up, such as the frees */
    uint64_t start_up_ns;  /* of that, what first calls took beyond the usual */
    uint64_t avoidable_ns; /* summed over threads and processes */
    double share;          /* the most that it is of any one process's run time */
    bool has_saving, is_saving_a_limit;
    uint64_t saving_ns; /* off the run's wall time */
    /* From the replay; 0 otherwise. `share` is then of the steady state. */
    uint64_t step_ns, fixed_step_ns; /* a step as it is, and after the fix; 0 without steps */
    bool is_replayed;

    enum baseline_state baseline_state;
    uint64_t baseline_calls;
    bool fails_gate;
};

typedef LIST(struct finding *) finding_list;

static inline const struct frame *finding_location(const struct finding *finding) {
    return trace_location(finding->trace);
}

/* The sites that are in none of these findings, and follow up none that is. */
site_list sites_unclaimed(site_list sites, finding_list findings);
