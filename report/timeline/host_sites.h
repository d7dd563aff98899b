/* Turns samples of the host into sites, so that they can be charged, shown and blamed like calls.
 */
#pragma once

#include "frames/trace.h"

/* All zeroes but for the first two is a new one. */
struct host_sites {
    const struct process *process;
    struct symbolizer *symbolizer;
    site_list all;
    struct index known, likes;
};

/* NULL for a sample without any stack. `next` is that of the call after it, which may say for
 * whom a thread without Python frames works. */
const struct site *host_site_of(struct host_sites *sites, struct host_sample sample,
                                const struct stack *next);

/* As JSON calls it. */
const char *host_state_word(enum host_state state);
