/* The blocks and loops of a function of PTX, and what they say about its registers. */
#pragma once

#include "kernels/ptx.h"

struct flow_block {
    uint32_t first, end;               /* its instructions */
    struct flow_block *next, *branch;  /* where it may go on; either may be NULL */
    LIST(struct flow_block *) sources; /* the blocks that lead here */
    uint32_t order;                    /* from 1; 0 if it cannot be reached */
    struct flow_loop *loop;            /* the innermost; never NULL */
};

struct flow_loop {
    const struct flow_block *header; /* NULL for the one that stands for the whole function */
    struct flow_loop *outer;
    uint32_t number; /* An outer loop has a higher one, except that the whole function has 0. */
    struct flow_loop *outermost; /* of those that are known so far */
};

struct flow_register {
    uint32_t writes;
    bool is_carried; /* from one round of a loop to the next */
    bool is_counter; /* and a constant is added to it */
};

struct flow_graph {
    /* Each comes after all that lead to it, except by the way back in a loop. */
    LIST(struct flow_block *) blocks;
    LIST(struct flow_loop *) loops;
    struct flow_register *registers; /* by name */
};

struct flow_graph flow_graph_of(const struct ptx_function *function);

static inline bool flow_ends_block(const struct ptx_instruction *instruction) {
    return instruction->opcode.operation == OP_BRANCH || instruction->opcode.operation == OP_EXIT;
}

/* `to` may be NULL, for the function's end. */
bool flow_leaves_loop(const struct flow_block *from, const struct flow_block *to);
