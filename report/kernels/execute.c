#include "kernels/execute.h"

#include "kernels/doubles.h"

struct step {
    struct warp *warp;
    const struct ptx_instruction *instruction;
    struct opcode opcode;
    lane_set lanes;
    struct value inputs[MOST_INPUTS];
};

static struct value read_operand(const struct step *step, const struct operand *operand) {
    if (!operand->name && step->opcode.type.bits == 1)
        return condition_value(operand->number ? (struct condition){ALL_LANES, 0}
                                               : (struct condition){0, ALL_LANES});
    if (!operand->name)
        return (struct value){true, .number = operand->number,
                              .traits =
                                  operand->is_double && operand->number ? HAS_DOUBLE_LITERAL : 0};
    const struct value *value = &step->warp->registers[operand->name];
    return operand->is_negated ? condition_combine(OP_NOT, value, value) : *value;
}

static void add_event(const struct step *step, struct event event) {
    event.instruction = step->instruction;
    event.loop = step->warp->loop;
    event.lanes = step->lanes;
    LIST_ADD(step->warp->walk.events, event);
}

/* A result that is not worked out. It is the same in all lanes if its inputs are. */
static struct value opaque(const struct step *step, bool is_pure) {
    const struct operand *sources = ptx_sources(step->warp->function, step->instruction);
    struct value result = {is_pure, IS_VARIABLE, .number = PLAUSIBLE_SIZE};
    for (size_t i = 0; i < step->instruction->sources; i++) {
        struct value input = i < MOST_INPUTS ? step->inputs[i] : read_operand(step, &sources[i]);
        result.is_known &= value_is_uniform(&input);
        result.traits |= input.traits & ~HAS_PLAIN_INDEX;
        result.promoted_at = result.promoted_at ? result.promoted_at : input.promoted_at;
    }
    result.traits |= result.is_known && !step->opcode.type.is_float ? FROM_MEMORY : 0;
    return result;
}

static struct value compute_float(const struct step *step) {
    struct opcode opcode = step->opcode;
    struct value result = opaque(step, opcode.operation != OP_OTHER);
    if (opcode.operation == OP_OTHER)
        return result;
    if (opcode.operation != OP_CONVERT)
        return doubles_compute(step->warp->function, step->instruction, step->inputs, result);
    if (is_double(opcode.source_type) && opcode.type.is_float && !is_double(opcode.type))
        add_event(step, (struct event){EVENT_NARROWING, .value = result});
    return doubles_convert(opcode, result);
}

static struct value loaded(const struct step *step, const struct value *address, uint32_t traits) {
    bool is_pointer = step->opcode.type.bits == 64;
    if (is_pointer) /* or a double: newer PTX does not say which */
        traits |= address->traits & IN_MATH_LIBRARY ? HAS_DOUBLE_LITERAL : IS_MEANT_DOUBLE;
    return (struct value){
        value_is_uniform(address), traits, .number = PLAUSIBLE_SIZE,
        .array =
            is_pointer ? (uint32_t)(step->instruction - step->warp->function->code.items) + 1 : 0};
}

static struct value access_parameter(const struct step *step, const struct operand *operand) {
    struct warp *warp = step->warp;
    enum name_kind kind = warp->function->names.items[operand->name].kind;
    const struct value *address = &step->inputs[0];
    if (step->opcode.operation == OP_STORE) {
        warp->passed_traits |= step->inputs[1].traits & (OF_DOUBLES | IS_RUN_TIME);
        return (struct value){0};
    }
    if (!(address->traits & FROM_PARAMETER)) {
        struct value result = warp->returned;
        result.traits |= step->opcode.type.bits == 64 && !result.promoted_at ? IS_MEANT_DOUBLE : 0;
        return result;
    }
    struct value result =
        loaded(step, address, FROM_PARAMETER | (kind == NAME_PARAMETER ? 0 : FROM_STRUCT));
    result.parameters = 1U << (operand->name + operand->number / 4) % 32;
    result.is_known &= warp->function->is_kernel;
    result.traits |= warp->function->is_kernel ? 0 : FROM_MEMORY;
    return result;
}

static enum state_space space_of(const struct step *step, const struct value *address) {
    return step->opcode.operation == OP_COPY ? SPACE_GLOBAL
           : step->opcode.space              ? step->opcode.space
           : address->traits & IN_SHARED     ? SPACE_SHARED
           : address->traits & IN_LOCAL      ? SPACE_LOCAL
                                             : SPACE_GLOBAL;
}

/* A double that ends as an integer is seen only here, since the math library rounds to integers
 * too.
 */
static void note_stored(const struct step *step, enum state_space space) {
    const struct value *stored = &step->inputs[1];
    if (stored->promoted_at && step->opcode.type.bits < 64 && space != SPACE_LOCAL)
        add_event(step, (struct event){EVENT_NARROWING, .value = *stored});
    step->warp->walk.fills_local_memory |=
        space == SPACE_LOCAL && (stored->traits & IS_RUN_TIME) != FROM_PARAMETER;
}

static struct value access(const struct step *step) {
    bool is_copy = step->opcode.operation == OP_COPY;
    if (step->instruction->sources <= is_copy)
        return (struct value){0};
    const struct operand *operand = ptx_sources(step->warp->function, step->instruction) + is_copy;
    if (step->opcode.space == SPACE_PARAM)
        return access_parameter(step, operand);
    struct value address = step->inputs[is_copy];
    enum state_space space = space_of(step, &address);
    if (step->opcode.operation == OP_STORE)
        note_stored(step, space);
    struct value result = loaded(step, &address, FROM_MEMORY);
    result.is_known &= step->opcode.operation == OP_LOAD && space != SPACE_LOCAL;
    uint32_t bytes = is_copy ? (uint8_t)step->inputs[2].number
                             : step->opcode.elements * step->opcode.type.bits / 8U;
    if (bytes)
        add_event(step,
                  (struct event){EVENT_ACCESS, .value = address, operand->number, space, bytes});
    return result;
}

/* A float that is passed to the double version of pow() or sin() is promoted by that. */
static void call(const struct step *step) {
    struct warp *warp = step->warp;
    uint32_t traits = warp->passed_traits | IS_VARIABLE;
    warp->returned = step->inputs[0].traits & IN_MATH_LIBRARY && traits & WAS_FLOAT
                         ? (struct value){.traits = traits | HAS_DOUBLE_LITERAL,
                                          .promoted_at = step->instruction->position + 1}
                         : (struct value){.traits = traits & ~OF_DOUBLES};
    warp->passed_traits = 0;
}

/* A parameter that bounds or divides something is the size of an array. */
static void note_sizes(const struct step *step) {
    for (size_t i = 0; i < 2; i++)
        if (value_is_size(&step->inputs[i]))
            step->warp->walk.size_parameters |= step->inputs[i].parameters;
}

static struct value compare(const struct step *step) {
    note_sizes(step);
    struct value result = condition_compare(step->opcode, &step->inputs[0], &step->inputs[1],
                                            step->warp->trusts_bounds);
    bool is_simple = step->instruction->sources == 2 && step->instruction->destinations == 1;
    return is_simple ? result : (struct value){0};
}

static struct value move(const struct step *step) {
    struct value result = step->inputs[0];
    if (step->instruction->sources != 1 || step->instruction->destinations != 1)
        return opaque(step, true); /* It packs or unpacks. */
    if (step->opcode.operation == OP_CONVERT_ADDRESS)
        result.traits |= step->opcode.space == SPACE_SHARED ? IN_SHARED : 0;
    return result;
}

static struct value result_of(const struct step *step) {
    enum operation operation = step->opcode.operation;
    const struct value *inputs = step->inputs;
    if (operation == OP_ELECT)
        return condition_value((struct condition){1, ~1U});
    if (step->opcode.type.bits == 1)
        return condition_combine(operation, &inputs[0], &inputs[1]);
    if (operation >= OP_LOAD && operation <= OP_COPY)
        return access(step);
    if (operation == OP_COMPARE)
        return compare(step);
    if (operation == OP_SELECT)
        return condition_select(&inputs[0], &inputs[1], condition_in(&inputs[2]));
    if (operation == OP_MOVE || operation == OP_CONVERT_ADDRESS)
        return move(step);
    if (step->opcode.type.is_float || step->opcode.source_type.is_float)
        return compute_float(step);
    if (operation < OP_CONVERT || operation > OP_INSERT_BITS)
        return opaque(step, operation == OP_PURE);
    if (operation == OP_DIVIDE || operation == OP_REMAINDER) {
        if (!value_is_size(&inputs[0])) /* In `width / step` it is rather a step. */
            note_sizes(step);
        add_event(step, (struct event){EVENT_DIVISION, .value = inputs[1]});
    }
    struct value result = value_compute(step->opcode, inputs);
    result.promoted_at = inputs[0].promoted_at ? inputs[0].promoted_at : inputs[1].promoted_at;
    return result;
}

static void write_register(const struct step *step, uint32_t name, struct value value) {
    struct value *held = &step->warp->registers[name];
    struct flow_register use = step->warp->graph->registers[name];
    bool is_condition = step->opcode.type.bits == 1 || step->opcode.operation == OP_COMPARE;
    if (use.writes > 1 && is_condition) {
        value.is_known = false;
    } else if (use.writes > 1) {
        /* Of several paths the last one sets the value, but any may have made it a double. */
        uint32_t doubles = held->traits & WAS_FLOAT ? held->traits : held->traits & OF_DOUBLES;
        uint32_t promoted_at = value.promoted_at ? value.promoted_at : held->promoted_at;
        if (held->is_known || held->traits)
            value = value_blend(&value, step->lanes, held);
        if (step->opcode.type.bits == 64 && (value.traits | doubles) & OF_DOUBLES)
            value.traits |= doubles | (use.is_carried ? IS_MEANT_DOUBLE : 0),
                value.promoted_at = promoted_at;
        value.traits |=
            IS_VARIABLE | (use.is_carried ? FROM_LOOP : 0) | (use.is_counter ? HAS_PLAIN_INDEX : 0);
    }
    *held = value;
}

struct condition execute_guard(const struct warp *warp, const struct ptx_instruction *instruction) {
    struct condition guard = instruction->guard ? condition_in(&warp->registers[instruction->guard])
                                                : (struct condition){ALL_LANES, 0};
    return instruction->is_guard_negated ? condition_negated(guard) : guard;
}

void execute(struct warp *warp, const struct ptx_instruction *instruction, lane_set lanes) {
    struct step step = {warp, instruction, instruction->opcode,
                        .lanes = lanes & execute_guard(warp, instruction).may_hold};
    const struct operand *sources = ptx_sources(warp->function, instruction);
    if (!step.lanes)
        return;
    for (size_t i = 0; i < MOST_INPUTS; i++)
        step.inputs[i] = i < instruction->sources ? read_operand(&step, &sources[i])
                                                  : (struct value){.is_known = true};
    if (step.opcode.operation == OP_CALL) {
        call(&step);
        return;
    }
    struct value result = result_of(&step);
    warp->walk.means_doubles |= is_double(step.opcode.type) && result.traits & IS_MEANT_DOUBLE;
    for (size_t i = 0; i < instruction->destinations; i++)
        write_register(&step, ptx_destinations(warp->function, instruction)[i].name, result);
}
