/* The time of a step and of its lines, as a baseline holds them. */
#pragma once

#include "analysis/report.h"

enum time_kind { TIME_BUSY, TIME_IDLE, TIME_STALL, TIME_KINDS };

struct timed_line {
    enum time_kind kind;
    struct loop_name place;
    const char *around; /* see source_around() */
    const char *work;   /* the kernel or copy that takes most of a busy line's time; or "" */
    double ns;          /* in a step; for stalls, what they add to a step on average */
    uint64_t stalls;

    /* These are not stored. */
    const struct total *total;
    uint32_t number;
};

typedef LIST(struct timed_line *) timed_lines;

struct times {
    const char *gpu;
    uint64_t steps, launches; /* those that were timed, and the median in one */
    double step_ns, busy_ns;  /* the means of the steps that are no stalls */
    double deviation_ns;      /* the standard deviation of the first */
    bool is_exact;
    timed_lines lines; /* in the order of the source */
};

/* Why the run's times say nothing of the program, as a clause; or NULL. */
const char *times_why_unsound(const struct report *report);

/* Only for a run whose times are sound. */
const struct times *times_of(const struct report *report);
