#include "kernels/doubles.h"

struct value doubles_convert(struct opcode opcode, struct value result) {
    if (is_double(opcode.source_type) && is_double(opcode.type))
        return result;
    if (!opcode.source_type.is_float)
        result.traits &= ~IS_MEANT_DOUBLE;
    /* The math library's own conversions to integers and back stay part of the calculation. */
    if (opcode.type.is_float && !is_double(opcode.type))
        result.traits &= ~OF_DOUBLES, result.promoted_at = 0;
    else if (opcode.type.is_float && opcode.source_type.is_float)
        result.traits = (result.traits & ~OF_DOUBLES) | WAS_FLOAT, result.promoted_at = 0;
    return result;
}

/* The compiler writes 2.0 * x as x + x. */
static bool is_doubling(const struct ptx_function *function,
                        const struct ptx_instruction *instruction) {
    const struct operand *sources = ptx_sources(function, instruction);
    return instruction->opcode.operation == OP_ADD && instruction->sources == 2 &&
           sources[0].name == sources[1].name;
}

static bool is_bare_float(const struct value *value) {
    return (value->traits & OF_DOUBLES) == WAS_FLOAT;
}

/* Without a literal, C adds and multiplies floats as floats. So somebody has asked for these. */
static bool is_asked_for(struct opcode opcode, const struct value inputs[], uint32_t traits) {
    bool adds = opcode_is_sum(opcode) || opcode.operation == OP_MULTIPLY_ADD;
    return (adds && !(traits & HAS_DOUBLE_LITERAL)) ||
           (opcode_is_product(opcode) && is_bare_float(&inputs[0]) && is_bare_float(&inputs[1]));
}

struct value doubles_compute(const struct ptx_function *function,
                             const struct ptx_instruction *instruction,
                             const struct value inputs[MOST_INPUTS], struct value result) {
    if (!is_double(instruction->opcode.type) || !(result.traits & WAS_FLOAT))
        return result;
    result.traits |= is_doubling(function, instruction) ? HAS_DOUBLE_LITERAL : 0;
    result.traits |= is_asked_for(instruction->opcode, inputs, result.traits) ? IS_MEANT_DOUBLE : 0;
    if (result.traits & HAS_DOUBLE_LITERAL && !result.promoted_at)
        result.promoted_at = instruction->position + 1;
    return result;
}
