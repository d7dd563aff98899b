/* What a process did after a holder's last allocation. */
#pragma once

#include "frames/trace.h"

/* A holder's own launches are those on its device, meanwhile, from the same functions of the
 * user's. */
struct sequel {
    uint64_t own_launches;
    bool goes_on;      /* Those went on without it, as they do once a cache is full. */
    bool has_new_work; /* Launches from new places followed. */
    bool is_one_pass;  /* Only one backward pass, or one step of an optimiser, ran meanwhile. */
};

/* The holder has been allocating since `start_ns`. */
struct sequel sequel_of(struct symbolizer *symbolizer, const struct holder *holder,
                        uint64_t start_ns);
