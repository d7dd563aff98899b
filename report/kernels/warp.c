#include "kernels/warp.h"

#include "kernels/execute.h"

static struct value thread_index(const uint32_t block[3], unsigned axis) {
    uint64_t numbers[LANES], inner = axis == 2 ? (uint64_t)block[0] * block[1]
                                     : axis    ? block[0]
                                               : 1;
    for (unsigned lane = 0; lane < LANES; lane++)
        numbers[lane] = lane / inner % block[axis];
    struct value index = {.traits = FROM_THREAD | HAS_PLAIN_INDEX};
    value_set_lanes(&index, numbers);
    return index;
}

static struct value uniform(uint64_t number, uint32_t traits) {
    return (struct value){true, traits, .number = number};
}

/* A name that nothing writes is a variable's address, or a special register. */
static struct value first_value(struct ptx_name name, uint32_t number, struct warp_launch launch) {
    enum { PLAUSIBLE_GRID = 64 };
    /* clang-format off */
    switch (name.kind) {
    case NAME_PARAMETER:
    case NAME_STRUCT_PARAMETER: return uniform(0, FROM_PARAMETER);
    case NAME_LOCAL_ARRAY:      return uniform(0, IN_LOCAL);
    case NAME_MATH_LIBRARY:     return uniform(0, IN_MATH_LIBRARY);
    case NAME_THREAD:           return thread_index(launch.block, name.axis);
    case NAME_LANE:             return thread_index((uint32_t[]){LANES, 1, 1}, 0);
    case NAME_BLOCK_SIZE:       return uniform(launch.block[name.axis], IS_VARIABLE);
    case NAME_BLOCK:            return uniform(0, FROM_BLOCK | HAS_PLAIN_INDEX);
    case NAME_GRID_SIZE:        return launch.grid[0] ? uniform(launch.grid[name.axis], IS_VARIABLE)
                                                      : uniform(PLAUSIBLE_GRID, FROM_PARAMETER);
    case NAME_WARP_SIZE:        return uniform(LANES, 0);
    case NAME_GRID_ID:          return uniform(1, FROM_GRID_ID);
    case NAME_VARIABLE:         return (struct value){true, .array = UINT32_MAX - number};
    default:                    return (struct value){.traits = IS_VARIABLE};
    }
    /* clang-format on */
}

struct loop_use {
    double rounds, instructions;
};

struct walker {
    struct warp warp;
    lane_set *arrived;      /* by a block's order */
    struct loop_use *loops; /* by number */
};

/* Every lane leaves a loop in the end, whatever the first round says. */
static void go_on(struct walker *walker, const struct flow_block *from, const struct flow_block *to,
                  lane_set lanes) {
    if (to && to->order > from->order)
        walker->arrived[to->order] |=
            flow_leaves_loop(from, to) ? walker->arrived[from->order] : lanes;
}

static void visit(struct walker *walker, const struct flow_block *block) {
    struct warp *warp = &walker->warp;
    struct loop_use *loop = &walker->loops[block->loop->number];
    lane_set lanes = walker->arrived[block->order];
    const struct ptx_instruction *code = warp->function->code.items, *last = &code[block->end - 1];
    bool branches = flow_ends_block(last);
    warp->loop = block->loop;
    loop->instructions += block->end - block->first;
    for (uint32_t i = block->first; i < block->end - branches; i++)
        execute(warp, &code[i], lanes);
    struct condition guard =
        branches ? execute_guard(warp, last) : (struct condition){0, ALL_LANES};
    go_on(walker, block, block->branch, lanes & guard.may_hold);
    go_on(walker, block, block->next, lanes & guard.may_fail);
    if (branches && last->guard && warp->registers[last->guard].rounds &&
        (flow_leaves_loop(block, block->branch) || flow_leaves_loop(block, block->next)))
        loop->rounds = warp->registers[last->guard].rounds;
}

static void weigh(struct walker *walker) {
    enum { PLAUSIBLE_ROUNDS = 16 };
    static const double most_times = 1e15;
    struct warp_walk *walk = &walker->warp.walk;
    const struct flow_graph *graph = walker->warp.graph;
    double *times = NEW_ARRAY(double, graph->loops.count);
    times[0] = 1;
    walk->instructions = walker->loops[0].instructions;
    for (size_t i = graph->loops.count; --i;) {
        struct loop_use use = walker->loops[i];
        double outer = times[graph->loops.items[i]->outer->number];
        times[i] =
            outer < most_times ? outer * (use.rounds ? use.rounds : PLAUSIBLE_ROUNDS) : outer;
        walk->instructions += times[i] * use.instructions;
    }
    for (size_t i = 0; i < walk->events.count; i++)
        walk->events.items[i].times = times[walk->events.items[i].loop->number];
}

static struct warp_walk walk_once(const struct ptx_function *function,
                                  const struct flow_graph *graph, struct warp_launch launch,
                                  bool trusts_bounds) {
    struct walker walker = {{function, graph, trusts_bounds,
                             NEW_ARRAY(struct value, function->names.count), .walk = {function}},
                            NEW_ARRAY(lane_set, graph->blocks.count + 2),
                            NEW_ARRAY(struct loop_use, graph->loops.count)};
    FOR_EACH (name, function->names)
        if (!graph->registers[name_index].writes)
            walker.warp.registers[name_index] = first_value(name, (uint32_t)name_index, launch);
    uint64_t threads = (uint64_t)launch.block[0] * launch.block[1] * launch.block[2];
    walker.arrived[1] = threads < LANES ? (1U << threads) - 1 : ALL_LANES;
    FOR_EACH (block, graph->blocks)
        if (walker.arrived[block->order])
            visit(&walker, block);
    weigh(&walker);
    return walker.warp.walk;
}

static bool has_results(const struct warp_walk *walk) {
    FOR_EACH (event, walk->events)
        if (event_is_in(&event, SPACE_GLOBAL) && event.instruction->opcode.operation != OP_LOAD)
            return true;
    return false;
}

/* A warp that writes nothing was turned away by a lower bound, as in `i >= start`. */
struct warp_walk warp_walk_of(const struct ptx_function *function, struct warp_launch launch) {
    struct flow_graph graph = flow_graph_of(function);
    struct arena_mark mark = arena_mark();
    struct warp_walk walk = walk_once(function, &graph, launch, true);
    if (has_results(&walk) || !function->is_kernel)
        return walk;
    arena_release(mark);
    return walk_once(function, &graph, launch, false);
}
