/* Finds the flaws of one function of PTX. */
#pragma once

#include "kernels/flaw.h"
#include "kernels/warp.h"

/* Costs are in instructions of one warp. An H100 issues about four in the time that its first-level
 * cache takes for a sector, and a division takes about twenty. */
enum { SECTOR_BYTES = 32, SECTOR_COST = 4, DIVISION_COST = 20 };

typedef LIST(struct flaw) flaw_list;

/* `launch` is NULL if it is unknown. A position may have several. */
flaw_list judge_function(const struct ptx_function *function, const struct warp_launch *launch);

/* How the lanes of one access lie in memory. */
struct footprint {
    uint32_t sectors, needed_sectors;
    uint64_t stride; /* between most neighbours; 0 if there is no such distance */
};

/* An unknown address is taken to be as good as can be. */
struct footprint footprint_of(const struct event *access);

/* `total_cost` is that of the whole walk. */
void judge_strides(flaw_list *flaws, const struct warp_walk *walk, double total_cost);
