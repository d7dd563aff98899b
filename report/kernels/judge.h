/* Finds the flaws of one function of PTX. */
#pragma once

#include "kernels/flaw.h"
#include "kernels/footprint.h"

/* Costs are in instructions of one warp. An H100 issues about four in the time that its first-level
 * cache takes for a sector, and a division takes about twenty. */
enum { SECTOR_COST = 4, DIVISION_COST = 20 };

typedef LIST(struct flaw) flaw_list;

/* `launch` is NULL if it is unknown. A position may have several. */
flaw_list judge_function(const struct ptx_function *function, const struct warp_launch *launch);

/* `total_cost` is that of the whole walk. */
void judge_strides(flaw_list *flaws, const struct warp_walk *walk, double total_cost);
