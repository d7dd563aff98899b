#include "kernels/values.h"

#include <string.h>

void value_set_lanes(struct value *value, const uint64_t numbers[LANES]) {
    size_t bytes = LANES * sizeof *numbers;
    bool is_uniform = memcmp(numbers, numbers + 1, bytes - sizeof *numbers) == 0;
    value->is_known = true;
    value->number = numbers[0];
    value->lanes = is_uniform ? NULL : memcpy(arena_allocate(bytes), numbers, bytes);
}

struct value value_blend(const struct value *chosen, lane_set lanes, const struct value *other) {
    if (lanes == ALL_LANES || !lanes)
        return lanes ? *chosen : *other;
    struct value blend = {.traits = chosen->traits | other->traits | FROM_THREAD,
                          .parameters = chosen->parameters | other->parameters,
                          .stride_parameters = chosen->stride_parameters | other->stride_parameters,
                          .scales = chosen->scales,
                          .inner_scales = chosen->inner_scales,
                          .array = chosen->array,
                          .promoted_at = chosen->promoted_at,
                          .step = chosen->step};
    uint64_t numbers[LANES];
    for (unsigned lane = 0; lane < LANES; lane++)
        numbers[lane] = value_in(lanes >> lane & 1 ? chosen : other, lane);
    if (chosen->is_known && other->is_known)
        value_set_lanes(&blend, numbers);
    return blend;
}

uint64_t number_as(struct ptx_type type, uint64_t number) {
    unsigned unused = type.bits && type.bits < 64 ? 64 - type.bits : 0;
    return type.is_signed ? (uint64_t)((int64_t)(number << unused) >> unused)
                          : number << unused >> unused;
}

static uint64_t low_bits(uint64_t count) {
    return count < 64 ? (1ULL << count) - 1 : UINT64_MAX;
}

static uint64_t product(struct opcode opcode, uint64_t a, uint64_t b) {
    if (!opcode.is_high)
        return a * b;
    return opcode.type.is_signed
               ? (uint64_t)((__int128)(int64_t)a * (int64_t)b >> opcode.type.bits % 128)
               : (uint64_t)((__uint128_t)a * b >> opcode.type.bits % 128);
}

/* A product of plausible sizes may overflow to 0, which then stands for a very large divisor. */
static uint64_t quotient(bool is_signed, uint64_t a, uint64_t b) {
    return !b ? 0 : !is_signed ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t compute(struct opcode opcode, const struct value inputs[], unsigned lane) {
    bool is_signed = opcode.type.is_signed;
    uint64_t a = number_as(opcode.source_type, value_in(&inputs[0], lane));
    uint64_t b = number_as(opcode.source_type, value_in(&inputs[1], lane));
    uint64_t c = value_in(&inputs[2], lane);
    bool is_below = is_signed ? (int64_t)a < (int64_t)b : a < b;
    /* clang-format off */
    switch (opcode.operation) {
    case OP_ADD:          return a + b;
    case OP_SUBTRACT:     return a - b;
    case OP_MULTIPLY:
    case OP_MULTIPLY_ADD: return product(opcode, a, b) + c;
    case OP_DIVIDE:       return quotient(is_signed, a, b);
    case OP_REMAINDER:    return a - quotient(is_signed, a, b) * b;
    case OP_NEGATE:       return -a;
    case OP_ABSOLUTE:     return number_magnitude(a);
    case OP_MINIMUM:      return is_below ? a : b;
    case OP_MAXIMUM:      return is_below ? b : a;
    case OP_AND:          return a & b;
    case OP_OR:           return a | b;
    case OP_XOR:          return a ^ b;
    case OP_NOT:          return ~a;
    case OP_SHIFT_LEFT:   return b < 64 ? a << b : 0;
    case OP_SHIFT_RIGHT:  return is_signed ? (uint64_t)((int64_t)a >> (b < 64 ? b : 63))
                                           : b < 64 ? a >> b : 0;
    case OP_EXTRACT_BITS: return number_as((struct ptx_type){(uint8_t)c, is_signed, false}, a >> b % 64);
    case OP_INSERT_BITS: {
        uint64_t field = low_bits(value_in(&inputs[3], lane)) << c % 64;
        return (b & ~field) | (a << c % 64 & field);
    }
    default:              return a;
    }
    /* clang-format on */
}

/* A guess may shift all lanes alike, and a parameter may be a size. Anything else, such as a shift
 * count, a reciprocal or a stride from memory, could have any effect on the lanes. */
static bool defeats_guess(struct opcode opcode, const struct value *index,
                          const struct value *guess) {
    if (!index->lanes || !(guess->traits & IS_GUESSED) || opcode_is_sum(opcode) ||
        opcode.operation == OP_MINIMUM || opcode.operation == OP_MAXIMUM)
        return false;
    return guess->traits & FROM_MEMORY || opcode.is_high || opcode.operation == OP_SHIFT_LEFT ||
           opcode.operation == OP_SHIFT_RIGHT;
}

/* A product with a parameter that is divided again is a scaling, as for packed bits, and no row.
 * A long shift only extends a sign. */
static bool is_scaling(struct opcode opcode, const struct value inputs[]) {
    enum { LONG_SHIFT = 24 };
    return inputs[0].traits & HAS_GUESSED_STRIDE &&
           (opcode.operation == OP_DIVIDE || opcode.is_high ||
            (opcode.operation == OP_SHIFT_RIGHT && inputs[1].number < LONG_SHIFT));
}

static struct value times(struct value factor, const struct value *other) {
    if (!(other->traits & IS_GUESSED))
        return factor;
    factor.traits &= ~HAS_PLAIN_INDEX;
    if (factor.traits & (IS_INDEX | FROM_LOOP)) {
        factor.traits |= factor.traits & IS_SCALED ? IS_SCALED_TWICE : IS_SCALED;
        factor.inner_scales |= factor.scales & ~other->parameters;
        factor.scales |= other->parameters;
    }
    if (factor.lanes) {
        factor.traits |=
            HAS_GUESSED_STRIDE | (value_parts_first_lanes(&factor) ? HAS_GUESSED_STEP : 0);
        factor.stride_parameters |= other->parameters;
    }
    return factor;
}

/* What shows only in two terms of an index together. */
static uint32_t shape_of_terms(const struct value *outer, const struct value *inner) {
    bool is_window = outer->inner_scales & inner->scales & ~inner->inner_scales;
    bool is_diagonal =
        outer->traits & ~inner->traits & HAS_GUESSED_STEP && value_parts_first_lanes(inner);
    return (is_window ? IS_WINDOW : 0) | (is_diagonal ? IS_DIAGONAL : 0);
}

static uint32_t shape_of_sum(const struct value *a, const struct value *b) {
    return shape_of_terms(a, b) | shape_of_terms(b, a);
}

static struct value provenance(struct opcode opcode, const struct value inputs[]) {
    const struct value *a = &inputs[0], *b = &inputs[1];
    struct value result = {.array = inputs[2].array};
    for (size_t i = 0; i < MOST_INPUTS; i++) {
        struct value term =
            i < 2 && opcode_is_product(opcode) ? times(inputs[i], &inputs[!i]) : inputs[i];
        result.traits |=
            term.traits | (result.traits & term.traits & IS_SCALED ? IS_SCALED_TWICE : 0);
        result.parameters |= term.parameters;
        result.stride_parameters |= term.stride_parameters;
        result.scales |= term.scales;
        result.inner_scales |= term.inner_scales;
        if (i < 2 && opcode.operation == OP_MULTIPLY_ADD)
            result.traits |= shape_of_sum(&term, &inputs[2]);
    }
    if (opcode_is_sum(opcode)) {
        result.traits |= shape_of_sum(a, b);
        result.array = a->array ? a->array : b->array;
        result.step = number_as((struct ptx_type){opcode.type.bits, true, false}, b->number);
    } else if (opcode.operation == OP_CONVERT) {
        result.step = a->step;
    }
    return result;
}

/* An index that wraps around a guessed size within one warp is a hash, and has no stride. */
static bool wraps(struct opcode opcode, const struct value inputs[], const uint64_t numbers[]) {
    return (opcode.operation == OP_REMAINDER || opcode.operation == OP_AND) &&
           (value_is_size(&inputs[0]) || value_is_size(&inputs[1])) &&
           (uint32_t)(numbers[LANES - 1] - numbers[0]) !=
               (uint32_t)(value_in(&inputs[0], LANES - 1) + value_in(&inputs[1], LANES - 1) -
                          inputs[0].number - inputs[1].number);
}

struct value value_compute(struct opcode opcode, const struct value inputs[MOST_INPUTS]) {
    enum { PLAUSIBLE_SHARE = 64 };
    const struct value *a = &inputs[0], *b = &inputs[1];
    struct value result = provenance(opcode, inputs);
    bool varies = false;
    for (size_t i = 0; i < MOST_INPUTS; i++) {
        if (!inputs[i].is_known)
            return result;
        varies |= inputs[i].lanes != NULL;
    }
    if (defeats_guess(opcode, a, b) || defeats_guess(opcode, b, a) || is_scaling(opcode, inputs))
        return result;
    /* Most threads are far from the end. */
    if (opcode.operation == OP_MINIMUM && (a->traits | b->traits) & IS_INDEX &&
        (value_is_size(a) || value_is_size(b)))
        return value_is_size(a) ? *b : *a;
    struct ptx_type type = opcode.type;
    type.bits = opcode.is_wide ? 2 * type.bits : type.bits;
    uint64_t numbers[LANES];
    for (unsigned lane = 0; lane < (varies ? LANES : 1); lane++)
        numbers[lane] = number_as(type, compute(opcode, inputs, lane));
    result.is_known = !varies;
    result.number = numbers[0];
    if (varies && !wraps(opcode, inputs, numbers))
        value_set_lanes(&result, numbers);
    /* Work that is shared out among threads is seldom so small that each gets one piece. */
    if (opcode.operation == OP_DIVIDE && value_is_size(&result) && b->traits & IS_RUN_TIME)
        result.number = PLAUSIBLE_SHARE;
    return result;
}
