/* Carries out one instruction for a warp. */
#pragma once

#include "kernels/conditions.h"
#include "kernels/warp.h"

struct warp {
    const struct ptx_function *function;
    const struct flow_graph *graph;
    bool trusts_bounds;      /* see condition_compare() */
    struct value *registers; /* by name */
    uint32_t passed_traits;  /* of the arguments of the next call */
    struct value returned;   /* by the last one */
    const struct flow_loop *loop;
    struct warp_walk walk;
};

/* Holds in every lane for an instruction that has no guard. */
struct condition execute_guard(const struct warp *warp, const struct ptx_instruction *instruction);

void execute(struct warp *warp, const struct ptx_instruction *instruction, lane_set lanes);
