/* Which launches may still have been running at some moment, by what is known to have finished. */
#pragma once

#include "profile/model.h"

typedef LIST(const struct call *) call_list;

struct in_flight {
    call_list launches; /* of kernels and graphs, latest first */
    bool is_cut_off;    /* The ring does not reach back to a wait for them all. */
};

struct in_flight in_flight_at(const struct process *process, int device, uint64_t time_ns);
