/* What the gate has come to in the other processes of a run. Their launcher may ignore a status,
 * and one that ends by a signal, by exec or by the bare system call cannot judge itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { UNJUDGED_MAX_COUNT = 8192 };

struct workers {
    int status; /* the gravest of the verdicts that they gave */
    size_t unpassed_count, unjudged_count;
    const char *unjudged[UNJUDGED_MAX_COUNT]; /* the paths of the profiles that have no verdict */
    bool is_incomplete;                       /* There were more than fit. */
};

/* All zeroes without a gate, and in a process that leads no run. */
const struct workers *workers_of_run(void);
