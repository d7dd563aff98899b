#include "kernels/conditions.h"

static const struct condition OPEN = {ALL_LANES, ALL_LANES};

struct condition condition_in(const struct value *value) {
    return value->is_known ? (struct condition){(lane_set)value->number, value->number >> LANES}
                           : OPEN;
}

struct value condition_value(struct condition condition) {
    return (struct value){true,
                          .number = (uint64_t)condition.may_fail << LANES | condition.may_hold};
}

struct condition condition_negated(struct condition condition) {
    return (struct condition){condition.may_fail, condition.may_hold};
}

static struct condition holding_in(lane_set lanes) {
    return (struct condition){lanes, ~lanes};
}

static struct condition as_if(struct opcode opcode, enum relation relation) {
    return holding_in(opcode.relations & relation ? ALL_LANES : 0);
}

static struct condition lane_by_lane(struct opcode opcode, const struct value *a,
                                     const struct value *b) {
    lane_set lanes = 0;
    for (unsigned lane = 0; lane < LANES; lane++) {
        uint64_t left = number_as(opcode.type, value_in(a, lane));
        uint64_t right = number_as(opcode.type, value_in(b, lane));
        bool is_below = opcode.type.is_signed ? (int64_t)left < (int64_t)right : left < right;
        enum relation relation = left == right ? IS_EQUAL : is_below ? IS_BELOW : IS_ABOVE;
        lanes |= (lane_set)((opcode.relations & relation) != 0) << lane;
    }
    return holding_in(lanes);
}

/* sinf(), cosf() and tanf() compare their argument with this float. Beyond it they take a rare path
 * with a local array and doubles, which is not the caller's doing. */
static bool is_limit_of_fast_sine(const struct value *value) {
    return value_is_uniform(value) && value->number == 0x47CE4780;
}

static struct condition compare(struct opcode opcode, const struct value *a, const struct value *b,
                                bool trusts_bounds) {
    bool is_equality = opcode.relations == IS_EQUAL || opcode.relations == (IS_BELOW | IS_ABOVE);
    uint32_t traits = a->traits | b->traits;
    if (opcode.type.is_float)
        return is_limit_of_fast_sine(b) ? as_if(opcode, IS_BELOW) : OPEN;
    if (!a->is_known || !b->is_known) /* Whatever a thread's index equals, it is one thread's. */
        return is_equality && (a->lanes || b->lanes)
                   ? holding_in(opcode.relations == IS_EQUAL ? 1 : ~1U)
                   : OPEN;
    if (!(traits & IS_RUN_TIME & ~(FROM_THREAD | IS_VARIABLE)) && traits & FROM_THREAD)
        return lane_by_lane(opcode, a, b);
    if (!is_equality && traits & IS_GUESSED && !trusts_bounds)
        return OPEN;
    if (!is_equality && traits & IS_INDEX && (value_is_size(a) || value_is_size(b)))
        return as_if(opcode, value_is_size(b) ? IS_BELOW : IS_ABOVE);
    return a->lanes || b->lanes || !(traits & IS_RUN_TIME) ? lane_by_lane(opcode, a, b) : OPEN;
}

/* The counter has made its first step when it is compared. */
static uint32_t rounds_of(struct opcode opcode, const struct value *a, const struct value *b) {
    enum { MOST_ROUNDS = 256 };
    uint64_t step = number_magnitude(a->traits & FROM_LOOP ? a->step : b->step);
    if (!a->is_known || !b->is_known || !step || (a->traits | b->traits) & FROM_MEMORY)
        return 0;
    struct ptx_type type = {opcode.type.bits, true, false};
    uint64_t more = number_magnitude(number_as(type, a->number - b->number)) / step;
    return more < MOST_ROUNDS ? (uint32_t)more + 1 : MOST_ROUNDS;
}

struct value condition_compare(struct opcode opcode, const struct value *a, const struct value *b,
                               bool trusts_bounds) {
    struct value result = condition_value(compare(opcode, a, b, trusts_bounds));
    result.rounds = opcode.type.is_float ? 0 : rounds_of(opcode, a, b);
    return result;
}

static struct condition both(struct condition a, struct condition b) {
    return (struct condition){a.may_hold & b.may_hold, a.may_fail | b.may_fail};
}

static struct condition either(struct condition a, struct condition b) {
    return condition_negated(both(condition_negated(a), condition_negated(b)));
}

struct value condition_combine(enum operation operation, const struct value *a,
                               const struct value *b) {
    struct condition left = condition_in(a), right = condition_in(b);
    struct value result = condition_value(
        operation == OP_AND    ? both(left, right)
        : operation == OP_OR   ? either(left, right)
        : operation == OP_XOR  ? both(either(left, right), condition_negated(both(left, right)))
        : operation == OP_NOT  ? condition_negated(left)
        : operation == OP_MOVE ? left
                               : OPEN);
    result.rounds = a->rounds ? a->rounds : b->rounds;
    return result;
}

struct value condition_select(const struct value *chosen, const struct value *other,
                              struct condition condition) {
    struct value result = value_blend(chosen, condition.may_hold, other);
    if (condition.may_hold & condition.may_fail) {
        result.traits = chosen->traits | other->traits;
        result.promoted_at = chosen->promoted_at ? chosen->promoted_at : other->promoted_at;
        /* Of two pointers or sizes, either will do. Otherwise it is a gather. */
        result.is_known = value_is_size(chosen) && value_is_size(other);
        result.lanes = NULL;
        result.traits &= ~((chosen->traits ^ other->traits) & IN_LOCAL);
    }
    result.traits |= IS_VARIABLE;
    return result;
}
