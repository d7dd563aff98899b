/* Something slow at one place in a kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum flaw_kind {
    FLAW_STRIDE,
    FLAW_DIVISION,
    FLAW_LOCAL_ARRAY,
    FLAW_SPILLS,
    FLAW_STACK, /* one of the last two; without PTX there is no telling which */
    FLAW_DOUBLE,
    FLAW_GRID_ID,
    FLAW_NARROW_STORE,
    FLAW_CONTENTION,
};

/* Why a flaw is only worth a note. */
enum flaw_doubt {
    DOUBT_NONE,
    DOUBT_SMALL,               /* beside the rest of the kernel, or in itself */
    DOUBT_MILD,                /* a stride that wastes few sectors */
    DOUBT_STRIDE_MAY_BE_SMALL, /* as in a BLAS routine */
    DOUBT_ALL_BYTES_USED,      /* by neighbouring accesses, within what one access could move */
    DOUBT_DIAGONAL,            /* which lies in a row along neither axis */
    DOUBT_DIVISOR_CHANGES,     /* so that no reciprocal helps */
    DOUBT_OTHER_DOUBLES,       /* which are meant */
    DOUBT_MAY_BE_REMOVED,      /* a local array, by the assembler */
    DOUBT_CALLS,               /* which need a stack too */
};

struct flaw {
    enum flaw_kind kind;
    enum flaw_doubt doubt;
    uint32_t position; /* in its function */
    uint32_t cause;    /* the same for a function's flaws of one kind that have one fix */
    double cost;       /* ranks those */

    bool is_store, is_in_loop;
    bool may_be_removed; /* a local array, if the assembler unrolls a loop or reads a parameter in
                            place */
    uint64_t bytes;      /* of an access, an array or the stack */
    uint64_t stride;     /* in bytes; 0 if a parameter sets it */
    uint32_t sectors, needed_sectors;
    uint32_t addresses;        /* that all the threads of an atomic share */
    uint32_t assumed_block[2]; /* zeroes if the launch is known, or has one dimension */
    double divisions_per_access;
    uint32_t registers, architecture;
};
