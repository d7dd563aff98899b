/* NCCL's kernels. Each runs until the slowest rank has taken part, so its time is not the program's
 * own work. */
#pragma once

#include "timeline/timeline.h"

bool site_launches_nccl(const struct site *site);

/* Within the window and outside its stalls, summed over its devices. */
struct nccl_time {
    uint64_t ns;       /* in which one of its kernels ran */
    uint64_t alone_ns; /* the part of that in which nothing else did */
};

struct nccl_time nccl_time_of(const struct timeline *timeline);
