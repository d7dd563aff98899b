/* Reads who held the GPU's memory. */
#include "base/amounts.h"
#include "load/parser.h"

/* 256 TiB. It keeps sums far from overflowing. */
static const uint64_t MAX_BYTES = UINT64_C(1) << 48;

static uint64_t amount(struct parser *parser, uint64_t value) {
    return parser_require(parser, value < MAX_BYTES) ? value : 0;
}

static struct holding holding_of(struct parser *parser, struct holding held) {
    return (struct holding){amount(parser, held.bytes), amount(parser, held.blocks)};
}

void *parse_space(struct parser *parser, const struct space_record *record) {
    enum { MOST_SHIFT = 56 };
    if (!parser_require(parser, record->device >= 0 && record->level_shift <= MOST_SHIFT))
        return NULL;
    struct space *space = NEW(struct space);
    *space = (struct space){
        parser->process,
        record->device,
        amount(parser, record->allocations),
        amount(parser, record->live_bytes),
        amount(parser, record->reserved_bytes),
        amount(parser, record->most_reserved_bytes),
        .slot_ns = parser_moment_ns(parser, (double)(UINT64_C(1) << record->level_shift))};
    for (size_t kind = 0; kind < MOMENT_KINDS; kind++) {
        struct moment moment = record->moments[kind];
        space->moments[kind] = (struct moment){
            moment.change, parser_moment_ns(parser, (double)moment.start), moment.allocations,
            amount(parser, moment.live_bytes), amount(parser, moment.reserved_bytes)};
    }
    for (size_t i = 0; i < LEVEL_SLOTS; i++) {
        struct level_slot slot = record->levels[i];
        space->levels[i] =
            (struct level_slot){amount(parser, slot.most_bytes), amount(parser, slot.last_bytes),
                                amount(parser, slot.reserved_bytes)};
    }
    LIST_ADD(parser->process->spaces, space);
    return space;
}

void *parse_holder(struct parser *parser, const struct holder_record *record) {
    struct space *space = parser_follow(parser, record->space, RECORD_SPACE);
    if (!parser_require(parser, space && record->slot_shift < 64))
        return NULL;
    struct holder *holder = NEW(struct holder);
    *holder = (struct holder){
        space,
        parser_stack(parser, record->stack),
        record->is_tensors,
        .allocations = amount(parser, record->allocations),
        .last_ns = parser_moment_ns(parser, (double)record->last_start),
        .mean_bytes = record->allocations
                          ? amount(parser, record->summed_kib / record->allocations) << 10
                          : 0,
        .last_progress = record->last_progress,
        .halved_progress = record->halved_progress,
        .most_bytes = amount(parser, record->most_bytes),
        .failures = record->failures,
        .failed_bytes = record->failed_bytes,
        .has_recovered = record->allocations > record->allocations_at_failure};
    holder->held[MOMENT_NOW] = holding_of(parser, record->live);
    for (size_t kind = 0; kind < MOMENT_KINDS; kind++)
        if (space->moments[kind].change)
            holder->held[kind] = record->change <= space->moments[kind].change
                                     ? holder->held[MOMENT_NOW]
                                     : holding_of(parser, record->at_moment[kind]);
    for (size_t i = 0; holder->allocations && i < HOLDER_SLOTS &&
                       i <= (holder->allocations - 1) >> record->slot_shift;
         i++) {
        struct holder_slot slot = record->slots[i];
        LIST_ADD(holder->history,
                 (struct holder_period){parser_moment_ns(parser, (double)slot.start), slot.progress,
                                        holding_of(parser, slot.floor),
                                        amount(parser, slot.most_bytes)});
    }
    if (record->failures && record->failed_change == space->moments[MOMENT_FAILURE].change)
        space->failed = holder;
    LIST_ADD(space->holders, holder);
    return holder;
}

static int earliest_first(const void *left, const void *right) {
    return ORDER(((const struct level *)left)->start_ns, ((const struct level *)right)->start_ns);
}

/* Each thread fills chunks of its own, so only from the latest loss on are all changes there. */
static void add_levels(struct parser *parser) {
    uint64_t lost_until = 0;
    FOR_EACH (chunk, parser->chunks)
        if (chunk.record.head.tag == RECORD_LEVELS)
            raise_to(&lost_until, chunk.record.lost_until);
    FOR_EACH (chunk, parser->chunks) {
        for (size_t i = 0; chunk.record.head.tag == RECORD_LEVELS && i < chunk.record.count; i++) {
            struct level_entry entry;
            chunk_read(&chunk, i, &entry, sizeof entry);
            if (entry.start >= lost_until)
                LIST_ADD(parser->process->levels,
                         (struct level){parser_moment_ns(parser, (double)entry.start),
                                        entry.live_bytes, entry.device});
        }
    }
    LIST_SORT(parser->process->levels, earliest_first);
}

void parse_memory_finish(struct parser *parser) {
    uint64_t launches = 0;
    FOR_EACH (site, parser->process->sites)
        if (count_kinds_of(site->api, 0) & 1U << COUNT_LAUNCH)
            launches += less(site->calls, site->captured);
    FOR_EACH (space, parser->process->spaces) {
        space->progress = launches;
        FOR_EACH (holder, space->holders)
            raise_to(&space->progress, holder->last_progress);
    }
    add_levels(parser);
}
