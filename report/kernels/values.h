/* What a register holds in each of the 32 lanes of a warp, and where that came from. */
#pragma once

#include "kernels/ptx.h"

enum { LANES = 32 };

/* What stands in for a size that only the run knows. A power of two also serves as n in
 * `i & (n - 1)`, and its cube still fits into 32 bits. */
enum { PLAUSIBLE_SIZE = 1024 };

typedef uint32_t lane_set;
#define ALL_LANES UINT32_MAX

/* A result has the traits of its inputs, unless the operation says otherwise. */
enum trait {
    FROM_THREAD = 1 << 0,
    FROM_BLOCK = 1 << 1,
    FROM_PARAMETER = 1 << 2,
    FROM_STRUCT = 1 << 3, /* a parameter that is one */
    FROM_MEMORY = 1 << 4,
    FROM_LOOP = 1 << 5,
    FROM_GRID_ID = 1 << 6,
    IS_VARIABLE = 1 << 7,     /* for some other reason, the compiler does not know it */
    HAS_PLAIN_INDEX = 1 << 8, /* a term that counts threads, blocks or rounds in constant steps */
    HAS_GUESSED_STRIDE = 1 << 9, /* How far lanes are apart depends on a parameter. */
    IN_SHARED = 1 << 10,
    IN_LOCAL = 1 << 11,
    IN_MATH_LIBRARY = 1 << 12,
    WAS_FLOAT = 1 << 13,
    HAS_DOUBLE_LITERAL = 1 << 14,
    IS_MEANT_DOUBLE = 1 << 15,
    IS_SCALED = 1 << 16,       /* An index in it is multiplied by a guess. */
    IS_SCALED_TWICE = 1 << 17, /* and so is another, or the same again */
    IS_WINDOW = 1 << 18,   /* One parameter scales two axes, as in (y * step) * width + x * step. */
    IS_DIAGONAL = 1 << 19, /* The lanes go along two axes at once, as in i * n + i. */
    HAS_GUESSED_STEP = 1 << 20, /* A guessed stride parts even the first two lanes. */

    IS_INDEX = FROM_THREAD | FROM_BLOCK,
    IS_GUESSED = FROM_PARAMETER | FROM_MEMORY | FROM_GRID_ID,
    IS_RUN_TIME = IS_INDEX | IS_GUESSED | FROM_LOOP | IS_VARIABLE,
    OF_DOUBLES = WAS_FLOAT | HAS_DOUBLE_LITERAL | IS_MEANT_DOUBLE,
};

/* All zeroes is an unknown value. */
struct value {
    bool is_known;
    uint32_t traits;
    uint32_t parameters;        /* a bit for each that it depends on; they may share one */
    uint32_t stride_parameters; /* those that set how far lanes are apart */
    uint32_t scales;            /* those that an index in it is multiplied by */
    uint32_t inner_scales;      /* those of them whose product was multiplied by another */
    uint32_t array;             /* the same for pointers into one array; or 0 */
    uint32_t promoted_at;       /* where a float first met a double literal: its position plus 1 */
    uint32_t rounds;            /* for a condition: how often a loop on it would go round; or 0 */
    uint64_t number;            /* in every lane, unless there are `lanes` */
    const uint64_t *lanes;
    uint64_t step; /* what was last added to it */
};

static inline uint64_t value_in(const struct value *value, unsigned lane) {
    return value->lanes ? value->lanes[lane] : value->number;
}

static inline bool value_is_uniform(const struct value *value) {
    return value->is_known && !value->lanes;
}

static inline bool value_parts_first_lanes(const struct value *value) {
    return value_in(value, 0) != value_in(value, 1);
}

/* Such as n in `i < n`: given from outside, and the same for all threads. */
static inline bool value_is_size(const struct value *value) {
    return value_is_uniform(value) && value->traits & IS_GUESSED && !(value->traits & IS_INDEX);
}

/* Makes it known. The numbers are copied, unless all are equal. */
void value_set_lanes(struct value *value, const uint64_t numbers[LANES]);

/* `chosen` in the given lanes, and `other` in the rest. */
struct value value_blend(const struct value *chosen, lane_set lanes, const struct value *other);

/* The number as the type sees it, extended to 64 bits. */
uint64_t number_as(struct ptx_type type, uint64_t number);

static inline uint64_t number_magnitude(uint64_t number) {
    return (int64_t)number < 0 ? -number : number;
}

/* An instruction with fewer sources has zeroes for the rest. */
enum { MOST_INPUTS = 4 };

/* The result of an operation on integers. */
struct value value_compute(struct opcode opcode, const struct value inputs[MOST_INPUTS]);
