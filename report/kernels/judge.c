#include "kernels/judge.h"

#include <string.h>

static struct flaw flaw_at(enum flaw_kind kind, const struct event *event) {
    return (struct flaw){kind,
                         .position = event->instruction->position,
                         .cost = event->times,
                         .is_store = event_is_store(event),
                         .is_in_loop = event->loop->header,
                         .bytes = event->bytes};
}

static void doubt_from(flaw_list *flaws, size_t first, enum flaw_doubt doubt) {
    for (size_t i = first; i < flaws->count; i++)
        flaws->items[i].doubt = flaws->items[i].doubt ? flaws->items[i].doubt : doubt;
}

static double words_of(const struct event *access) {
    return access->bytes > 4 ? access->bytes / 4.0 : 1;
}

/* Beside its instruction. Local memory is laid out so that a warp's words are consecutive. */
static double cost_of(const struct event *event) {
    double sectors = event_is_in(event, SPACE_GLOBAL)  ? footprint_of(event).sectors
                     : event_is_in(event, SPACE_LOCAL) ? 4 * words_of(event)
                                                       : 0;
    bool divides = event->kind == EVENT_DIVISION && event->value.traits & IS_RUN_TIME;
    return event->times * (divides ? DIVISION_COST : SECTOR_COST * sectors);
}

/* nvcc gives a division of 64 bits a second path, for operands that fit into 32. */
static bool is_second_path(const struct event *division, const struct event *before) {
    enum { NEARBY = 8 };
    return before && division->instruction - before->instruction < NEARBY &&
           before->instruction - division->instruction < NEARBY &&
           division->instruction->opcode.type.bits != before->instruction->opcode.type.bits;
}

/* One division hides behind the wait for one word of memory. Three for two words do not. */
static void judge_divisions(flaw_list *flaws, const struct warp_walk *walk, double total_cost) {
    enum { LEAST_DIVISIONS = 3, SHARE_DIVISOR = 5 };
    static const double least_per_access = 1.5;
    flaw_list found = {0};
    double divisions = 0, accesses = 0, most_times = 0;
    const struct event *before = NULL;
    FOR_EACH (event, walk->events) {
        if (event_is_in(&event, SPACE_GLOBAL) || event_is_in(&event, SPACE_SHARED))
            accesses += event.times * words_of(&event);
        if (event.kind != EVENT_DIVISION || !(event.value.traits & IS_RUN_TIME) ||
            !event_is_widespread(&event))
            continue;
        before = is_second_path(&event, before) ? NULL : &walk->events.items[event_index];
        if (!before)
            continue;
        struct flaw flaw = flaw_at(FLAW_DIVISION, &event);
        flaw.doubt = event.value.traits & FROM_LOOP ? DOUBT_DIVISOR_CHANGES : DOUBT_NONE;
        LIST_ADD(found, flaw);
        divisions += event.times;
        most_times = event.times > most_times ? event.times : most_times;
    }
    if (divisions * DIVISION_COST < total_cost / SHARE_DIVISOR)
        doubt_from(&found, 0, DOUBT_SMALL);
    FOR_EACH (flaw, found) {
        flaw.divisions_per_access = divisions / (accesses > 1 ? accesses : 1);
        if (flaw.divisions_per_access >= least_per_access && divisions >= LEAST_DIVISIONS &&
            flaw.cost >= most_times / 4)
            LIST_ADD(*flaws, flaw);
    }
}

/* Arguments for printf() lie in local memory too, but at constant places. */
static void judge_local_arrays(flaw_list *flaws, const struct warp_walk *walk, double total_cost) {
    enum { SHARE_DIVISOR = 10, DATA_WEIGHT = 1 << 16 };
    size_t first = flaws->count;
    double cost = 0;
    FOR_EACH (event, walk->events) {
        if (!event_is_in(&event, SPACE_LOCAL))
            continue;
        cost += event_is_widespread(&event) ? cost_of(&event) : 0;
        struct flaw flaw = flaw_at(FLAW_LOCAL_ARRAY, &event);
        flaw.bytes = walk->function->local_bytes;
        /* Unrolling would make a loop's counter a constant, so data is more to blame. */
        bool is_indexed_by_data =
            !event.value.is_known || event.value.traits & (IS_GUESSED | IS_INDEX);
        flaw.cost *= is_indexed_by_data ? DATA_WEIGHT : 1;
        flaw.may_be_removed = !is_indexed_by_data || !walk->fills_local_memory;
        if (event.value.traits & IS_RUN_TIME && flaw.bytes)
            LIST_ADD(*flaws, flaw);
    }
    if (cost < total_cost / SHARE_DIVISOR)
        doubt_from(flaws, first, DOUBT_SMALL);
}

/* Float data that meets a double literal or function, and nothing else that is double, and ends as
 * a float again. */
static void judge_doubles(flaw_list *flaws, const struct warp_walk *walk, double total_cost) {
    enum { COST_ON_MOST_GPUS = 128, SHARE_DIVISOR = 20 };
    FOR_EACH (event, walk->events) {
        uint32_t traits = event.value.traits;
        if (event.kind != EVENT_NARROWING || !event.value.promoted_at || traits & IS_MEANT_DOUBLE ||
            !event_is_widespread(&event))
            continue;
        struct flaw flaw = flaw_at(FLAW_DOUBLE, &event);
        flaw.cause = flaw.position = event.value.promoted_at - 1;
        if (!(traits & (FROM_MEMORY | FROM_THREAD | FROM_LOOP)) ||
            event.times * COST_ON_MOST_GPUS < total_cost / SHARE_DIVISOR)
            flaw.doubt = DOUBT_SMALL;
        else if (walk->means_doubles)
            flaw.doubt = DOUBT_OTHER_DOUBLES;
        LIST_ADD(*flaws, flaw);
    }
}

static void judge_grid_ids(flaw_list *flaws, const struct warp_walk *walk) {
    FOR_EACH (event, walk->events)
        if (event.kind == EVENT_ACCESS && event.value.traits & FROM_GRID_ID)
            LIST_ADD(*flaws, flaw_at(FLAW_GRID_ID, &event));
}

/* Such a kernel is bound by the rate at which blocks start, unless it has more to do. */
static void judge_narrow_store(flaw_list *flaws, const struct warp_walk *walk) {
    enum { WIDEST_STORE = 2, MOST_BYTES = 8, MOST_INSTRUCTIONS = 100 };
    const struct event *store = NULL;
    uint64_t stores = 0, bytes = 0;
    FOR_EACH (event, walk->events) {
        bytes += event.bytes;
        if (event_is_in(&event, SPACE_GLOBAL) && event.instruction->opcode.operation != OP_LOAD)
            store = &walk->events.items[event_index], stores++;
    }
    if (stores == 1 && walk->function->is_kernel && store->bytes <= WIDEST_STORE &&
        store->value.lanes && event_is_widespread(store) && !store->loop->header &&
        bytes <= MOST_BYTES && walk->instructions <= MOST_INSTRUCTIONS) {
        LIST_ADD(*flaws, flaw_at(FLAW_NARROW_STORE, store));
        doubt_from(flaws, flaws->count - 1, DOUBT_SMALL);
    }
}

static uint32_t distinct_addresses(const struct event *access) {
    uint32_t count = 0;
    for (unsigned lane = 0; lane < LANES; lane++) {
        unsigned earlier = 0;
        while (earlier < lane &&
               !(access->lanes >> earlier & 1 &&
                 value_in(&access->value, earlier) == value_in(&access->value, lane)))
            earlier++;
        count += access->lanes >> lane & 1 && earlier == lane;
    }
    return count;
}

/* Every thread of the grid goes to the same few words. An address that comes from the data is
 * unknown, and one that follows the block or a thread's number in the grid is spread out. */
static void judge_atomics(flaw_list *flaws, const struct warp_walk *walk, double total_cost) {
    enum { FEW_ADDRESSES = 4, COST_OF_A_LANE = 256, SHARE_DIVISOR = 4 };
    FOR_EACH (event, walk->events) {
        struct opcode opcode = event.instruction->opcode;
        if (!event_is_in(&event, SPACE_GLOBAL) || opcode.operation != OP_ATOMIC ||
            !walk->function->is_kernel || !event.value.is_known ||
            event.value.traits & (FROM_BLOCK | FROM_MEMORY) || !event_is_widespread(&event) ||
            distinct_addresses(&event) > FEW_ADDRESSES)
            continue;
        struct flaw flaw = flaw_at(FLAW_CONTENTION, &event);
        flaw.cause = event.value.array;
        flaw.addresses = distinct_addresses(&event);
        if (event.times * COST_OF_A_LANE * LANES < total_cost / SHARE_DIVISOR)
            flaw.doubt = DOUBT_SMALL;
        /* The assembler joins a warp's atomics on one integer. */
        if (opcode.type.is_float || flaw.addresses > 1)
            LIST_ADD(*flaws, flaw);
    }
}

/* Of the usual shapes in two dimensions, 16x16 is the most forgiving. */
static struct warp_launch likely_launch(const struct ptx_function *function) {
    enum { USUAL_THREADS = 256, USUAL_WIDTH = 16 };
    struct warp_launch launch = {
        .block = {function->most_threads ? function->most_threads : USUAL_THREADS, 1, 1}};
    FOR_EACH (name, function->names)
        if (name.kind == NAME_THREAD && name.axis && launch.block[0] >= LANES)
            launch.block[0] = launch.block[1] = USUAL_WIDTH;
    const uint32_t *required = function->required_block;
    if (required[0] && required[1] && required[2])
        memcpy(launch.block, required, sizeof launch.block);
    return launch;
}

flaw_list judge_function(const struct ptx_function *function, const struct warp_launch *launch) {
    struct warp_launch used = launch ? *launch : likely_launch(function);
    struct warp_walk walk = warp_walk_of(function, used);
    double total_cost = walk.instructions;
    FOR_EACH (event, walk.events)
        total_cost += cost_of(&event);
    flaw_list flaws = {0};
    judge_strides(&flaws, &walk, total_cost);
    for (size_t i = 0; i < flaws.count; i++)
        if (!launch && !function->required_block[0] && used.block[1] > 1)
            memcpy(flaws.items[i].assumed_block, used.block, sizeof flaws.items[i].assumed_block);
    judge_divisions(&flaws, &walk, total_cost);
    judge_local_arrays(&flaws, &walk, total_cost);
    judge_doubles(&flaws, &walk, total_cost);
    judge_grid_ids(&flaws, &walk);
    judge_narrow_store(&flaws, &walk);
    judge_atomics(&flaws, &walk, total_cost);
    return flaws;
}
