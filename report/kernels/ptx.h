/* One function of PTX, NVIDIA's portable assembly language, as far as the rules need it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

enum operation {
    OP_OTHER,     /* Nothing is known of its result. */
    OP_PURE,      /* The same, except that equal inputs give equal results. */
    OP_NO_RESULT, /* Its first operand is no destination. */
    OP_MOVE,
    OP_CONVERT,
    OP_CONVERT_ADDRESS,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_MULTIPLY_ADD,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_NEGATE,
    OP_ABSOLUTE,
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_NOT,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_EXTRACT_BITS,
    OP_INSERT_BITS,
    OP_COMPARE,
    OP_SELECT,
    OP_ELECT,
    OP_LOAD,
    OP_STORE,
    OP_ATOMIC,
    OP_COPY, /* from global to shared memory */
    OP_CALL,
    OP_BRANCH,
    OP_EXIT,
};

enum state_space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PARAM
};

/* A comparison holds for a set of these. */
enum relation { IS_BELOW = 1, IS_EQUAL = 2, IS_ABOVE = 4 };

struct ptx_type {
    uint8_t bits; /* 1 for a predicate */
    bool is_signed, is_float;
};

struct opcode {
    uint8_t operation, space, relations, elements;
    struct ptx_type type, source_type; /* They differ in a conversion. */
    bool is_high, is_wide;             /* which part of a product */
    bool is_ordered;                   /* an access by which threads signal to each other */
};

static inline bool opcode_is_product(struct opcode opcode) {
    return opcode.operation == OP_MULTIPLY || opcode.operation == OP_MULTIPLY_ADD;
}

static inline bool opcode_is_sum(struct opcode opcode) {
    return opcode.operation == OP_ADD || opcode.operation == OP_SUBTRACT;
}

struct operand {
    uint32_t name; /* 0 for a number */
    bool is_negated, is_double;
    uint64_t number; /* for an address, the offset */
};

struct ptx_instruction {
    struct opcode opcode;
    bool is_guard_negated;
    uint8_t destinations, sources;
    uint32_t guard; /* a name, or 0 */
    uint32_t first_operand;
    uint32_t target;   /* of a branch: an instruction, or their count */
    uint32_t position; /* 0 without line information */
};

enum name_kind {
    NAME_OTHER,    /* a register or a label */
    NAME_VARIABLE, /* or a function, or a register of inline assembly */
    NAME_PARAMETER,
    NAME_STRUCT_PARAMETER,
    NAME_LOCAL_ARRAY,
    NAME_MATH_LIBRARY,
    NAME_THREAD, /* These four have an axis. */
    NAME_BLOCK_SIZE,
    NAME_BLOCK,
    NAME_GRID_SIZE,
    NAME_LANE,
    NAME_WARP_SIZE,
    NAME_GRID_ID,
};

struct ptx_name {
    uint8_t kind, axis;
    uint64_t hash;
};

/* Files and the names of inlined functions are listed at the end of the module. */
struct ptx_position {
    uint32_t file, line;
    uint64_t function_label; /* its hash; 0 in the function itself */
    uint32_t inlined_at;     /* an earlier position, or 0 */
};

struct ptx_function {
    bool is_kernel;
    bool is_too_large;                   /* Nothing else is then complete. */
    uint32_t required_block[3];          /* zeroes unless it says so */
    uint32_t most_threads;               /* likewise */
    uint64_t local_bytes;                /* of its arrays */
    LIST(struct ptx_instruction) code;   /* Branches lead only to these. */
    LIST(struct operand) operands;       /* each instruction's destinations, then its sources */
    LIST(struct ptx_name) names;         /* The first stands for none. */
    LIST(struct ptx_position) positions; /* Likewise. The second is the function's own. */
};

static inline const struct operand *ptx_destinations(const struct ptx_function *function,
                                                     const struct ptx_instruction *instruction) {
    return function->operands.items + instruction->first_operand;
}

static inline const struct operand *ptx_sources(const struct ptx_function *function,
                                                const struct ptx_instruction *instruction) {
    return ptx_destinations(function, instruction) + instruction->destinations;
}
