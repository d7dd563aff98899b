/* Reads the totals, the worst entries and the latest entries of regions. */
#include "load/parser.h"

static uint64_t since_start(const struct parser *parser, uint64_t monotonic_ns) {
    uint64_t start_ns = parser->header->start.monotonic_ns;
    uint64_t ns = monotonic_ns > start_ns ? monotonic_ns - start_ns : 0;
    return ns < (uint64_t)PARSER_MAX_MOMENT_NS ? ns : (uint64_t)PARSER_MAX_MOMENT_NS;
}

static int by_start(const void *left, const void *right) {
    return ORDER(((const struct region_entry *)left)->start_ns,
                 ((const struct region_entry *)right)->start_ns);
}

static int by_calls(const void *left, const void *right) {
    return ORDER(((const struct site_calls *)right)->calls,
                 ((const struct site_calls *)left)->calls);
}

static void add_recent(struct parser *parser, struct region *region,
                       const struct region_record *record) {
    for (size_t i = 0; i < RECENT_ENTRIES && i < record->ended; i++) {
        const struct ended_entry *ended = &record->recent[i];
        struct region_entry entry = {.start_ns = since_start(parser, ended->start_ns),
                                     .end_ns = since_start(parser, ended->end_ns)};
        if (!entry.end_ns || entry.end_ns < entry.start_ns) /* It was being written. */
            continue;
        memcpy(entry.counts, ended->counts, sizeof entry.counts);
        LIST_ADD(region->recent, entry);
        if (!(parser->process->flags & PROFILE_FINISHED) && entry.end_ns > parser->process->wall_ns)
            parser->process->wall_ns = entry.end_ns;
    }
    LIST_SORT(region->recent, by_start);
}

void *parse_region(struct parser *parser, const struct region_record *record,
                   struct record_array name) {
    if (!parser_require(parser,
                        memchr(name.items, '\0', name.bytes) && record->entries < PARSER_MAX_CALLS))
        return NULL;
    if (!record->entries)
        return parser;
    struct region *region = NEW(struct region);
    *region = (struct region){.name = arena_string(name.items),
                              .process = parser->process,
                              .entries = record->entries,
                              .rounds = record->rounds};
    for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
        region->counts[kind] = record->counts[kind];
        region->most[kind] = record->most[kind];
        parser_require(parser, record->counts[kind] < PARSER_MAX_CALLS &&
                                   record->most[kind] < PARSER_MAX_CALLS);
    }
    add_recent(parser, region, record);
    LIST_ADD(parser->process->regions, region);
    LIST_ADD(parser->regions, memcpy(NEW(struct region_record), record, sizeof *record));
    return parser;
}

/* In a running process, the site may be newer than the part of the file that was read. */
static void add_worst(struct parser *parser, struct region *region, size_t kind,
                      struct region_site found) {
    if (!found.calls || found.site >= parser->header->used)
        return;
    const struct site *site = parser_follow(parser, found.site, RECORD_SITE);
    if (!site)
        return;
    for (size_t i = 0; i < region->worst[kind].count; i++) {
        if (region->worst[kind].items[i].site == site) {
            region->worst[kind].items[i].calls += found.calls;
            return;
        }
    }
    LIST_ADD(region->worst[kind], (struct site_calls){site, found.calls});
}

/* Open entries last until the end. A sum that was caught halfway through a change gives 0. */
static uint64_t total_ns(const struct parser *parser, const struct region_record *record) {
    uint64_t end_ns = parser->header->start.monotonic_ns + parser->process->wall_ns;
    uint64_t ns = record->ends_less_starts + (record->entries - record->ended) * end_ns;
    return ns < (uint64_t)PARSER_MAX_NS ? ns : 0;
}

void parse_regions_finish(struct parser *parser) {
    for (size_t i = 0; i < parser->regions.count; i++) {
        const struct region_record *record = parser->regions.items[i];
        struct region *region = parser->process->regions.items[i];
        region->total_ns = total_ns(parser, record);
        for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
            for (size_t site = 0; site < REGION_SITES; site++)
                add_worst(parser, region, kind, record->worst[kind][site]);
            LIST_SORT(region->worst[kind], by_calls);
        }
    }
}
