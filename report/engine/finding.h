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

/* What the counts alone say of a finding. Its share of the time then chooses the severity. */
enum nature {
    NATURE_INTENDED,      /* It may well be meant, or rests on the machine's speed. */
    NATURE_ORDINARY,      /* sound CUDA for as long as it is cheap */
    NATURE_AVOIDABLE,     /* It may be needed now and then, but not so that it shows. */
    NATURE_FOREIGN_WASTE, /* as the next, but in a dependency */
    NATURE_WASTE,         /* Nobody wants it, however cheap it was in this run. */
    NATURE_FLAW,          /* in a kernel, whose fix has no known gain */
    NATURE_BREACH,        /* of a limit or a baseline; or a crash */
};

struct fix {
    site_list sites; /* Their calls in the run and in the window give the scale between the two. */
    site_list consequences;  /* calls that go away with them */
    unsigned edit;           /* enum edit, for both, and for the calls that follow the sites up */
    bool is_ideal;           /* A real one gains less. */
    const double *work_left; /* with EDIT_SHORTER, the part that is left for each of the sites */
};

/* What a fix gains. All zeroes is nothing, or unknown. */
struct gain {
    struct fix fix;
    bool is_replayed; /* and otherwise taken from the time in the calls, or in a kernel */
    bool is_trusted, is_gpu_shared; /* of the replay */
    bool is_of_steps; /* Though not replayed, the share is of the steps and not of the run. */
    bool is_a_limit;
    bool is_a_part;     /* of what several lines gain only together */
    uint64_t summed_ns; /* in the whole run, over all threads and processes */
    uint64_t
        saving_ns; /* the same as wall time, summed over processes; 0 if it cannot be promised */
    double share;  /* of the steady state, or else of the run, in the process that gains most */
    double usual_share; /* of the usual step there, whatever the stalls gain */
    uint64_t step_ns,
        fixed_step_ns; /* the usual step there; 0 without steps, or if the gain is in stalls */
};

struct finding {
    const struct rule *rule;
    enum severity severity;
    enum severity
        gate_severity; /* It is lower where only the other findings have raised the first. */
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
    const struct held_line *held;    /* for memory that grows; see engine/memory_use.h */
    size_t line_count;               /* distinct source lines */

    uint64_t calls, median_ns;
    uint64_t total_ns;    /* with the calls that follow these up, such as the frees */
    uint64_t start_up_ns; /* of that, what first calls took beyond the usual */
    uint64_t work_ns;     /* for a finding about work that is slow: its GPU time in the whole run */
    double work_share;    /* and its share of the usual step */
    const char *extent;   /* for one that is not about time: what stands in place of its cost */

    /* These are set by finding_price(), like the severity. */
    enum nature nature;
    struct gain gain;
    uint64_t saving_ns; /* off the run's wall time; 0 for none */

    enum baseline_state baseline_state;
    uint64_t baseline_calls;
    bool fails_gate;
};

typedef LIST(struct finding *) finding_list;

static inline const struct frame *finding_location(const struct finding *finding) {
    return trace_location(finding->trace);
}

/* Whether it is about the host's time between calls, at a line that the samples found. */
static inline bool finding_is_sampled(const struct finding *finding) {
    return finding->primary && finding->primary->host;
}

/* A finding at a place, which is about no calls. */
struct finding *finding_at(const struct rule *rule, const struct trace *trace,
                           const struct process *process, const char *extent);

/* The sites that are in none of these findings, and follow up none that is. */
site_list sites_unclaimed(site_list sites, finding_list findings);
