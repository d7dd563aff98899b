/* Tells the doubles that are meant from those that a literal has made of floats. */
#pragma once

#include "kernels/values.h"

static inline bool is_double(struct ptx_type type) {
    return type.is_float && type.bits == 64;
}

/* Both take a result that has the traits of its inputs, and correct those that are about doubles.
 */
struct value doubles_convert(struct opcode opcode, struct value result);
struct value doubles_compute(const struct ptx_function *function,
                             const struct ptx_instruction *instruction,
                             const struct value inputs[MOST_INPUTS], struct value result);
