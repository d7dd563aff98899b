/* Reads the recent calls and the samples of GPU time. */
#include "base/amounts.h"
#include "load/parser.h"

void *parse_chunk(struct parser *parser, const struct chunk_record *record,
                  struct record_array array) {
    static const size_t entry_sizes[RECORD_TAG_COUNT] = {
        [RECORD_CALLS] = sizeof(struct call_entry),
        [RECORD_GPU_SAMPLES] = sizeof(struct gpu_sample_entry),
        [RECORD_SUBMISSIONS] = sizeof(struct submission_entry),
        [RECORD_ACTIVITIES] = sizeof(struct activity_entry),
        [RECORD_HOST_SAMPLES] = sizeof(struct host_sample_entry),
        [RECORD_CENSUSES] = sizeof(struct census_entry),
        [RECORD_LEVELS] = sizeof(struct level_entry)};
    size_t least = entry_sizes[record->head.tag];
    if (!parser_require(parser,
                        !record->count || (record->entry_size >= least &&
                                           record->count <= array.bytes / record->entry_size)))
        return NULL;
    LIST_ADD(parser->chunks, (struct chunk){*record, array.items});
    return parser;
}

static const struct site *site_at(const struct parser *parser, record_ref ref) {
    const struct site *site = parser_find(parser, ref, RECORD_SITE);
    return site && site->calls ? site : NULL;
}

/* Equal for a call and its edges, which may lie in another chunk. */
static uint64_t edge_key(const struct call_entry *entry) {
    return hash_mix(entry->start, entry->site);
}

enum { EDGE_MARKS = STREAM_AWAITS_EVENT | STREAM_RECORDS_EVENT };

typedef LIST(struct edge) edge_list;

static struct call_entry entry_at(const struct chunk *chunk, size_t index) {
    struct call_entry entry;
    chunk_read(chunk, index, &entry, sizeof entry);
    return entry;
}

static void collect_edges(struct index *by_call, const struct chunk *chunk) {
    for (size_t i = 0; i < chunk->record.count; i++) {
        struct call_entry entry = entry_at(chunk, i);
        if (!(entry.stream & EDGE_MARKS))
            continue;
        edge_list *edges = index_get(by_call, edge_key(&entry));
        edges = edges ? edges : index_put(by_call, edge_key(&entry), NEW(edge_list));
        LIST_ADD(*edges, (struct edge){entry.subject, entry.stream % MAX_STREAMS, entry.flags,
                                       .is_wait = entry.stream & STREAM_AWAITS_EVENT});
    }
}

/* Returns the call's `first_edge`. */
static uint32_t take_edges(struct process *process, edge_list *edges) {
    if (!edges || !edges->count)
        return 0;
    uint32_t first = (uint32_t)process->edges.count + 1;
    FOR_EACH (edge, *edges)
        LIST_ADD(process->edges, edge);
    process->edges.items[process->edges.count - 1].is_last = true;
    edges->count = 0;
    return first;
}

static void add_calls(struct parser *parser, const struct chunk *chunk, uint16_t thread,
                      uint64_t lost_until, const struct index *edges) {
    struct process *process = parser->process;
    for (size_t i = 0; i < chunk->record.count; i++) {
        struct call_entry entry = entry_at(chunk, i);
        const struct site *site = site_at(parser, entry.site);
        unsigned sync = entry.stream & STREAM_COUNTS_AS_SYNC ? 1U << COUNT_SYNC : 0;
        entry.stream &= (uint16_t)~STREAM_COUNTS_AS_SYNC;
        if (!site || entry.start < lost_until || entry.stream >= MAX_STREAMS)
            continue;
        uint64_t ticks = call_entry_ticks(&entry);
        process->calls.items[process->calls.count++] =
            (struct call){site,
                          parser_moment_ns(parser, (double)entry.start),
                          parser_ns(parser, (double)ticks),
                          entry.subject,
                          thread,
                          entry.stream,
                          entry.flags,
                          entry.flags & CALL_CAPTURED
                              ? 0
                              : (uint8_t)(count_kinds_of(site->api, site->attribute) | sync),
                          take_edges(process, index_get(edges, edge_key(&entry)))};
    }
}

static void add_samples(struct parser *parser, const struct chunk *chunk) {
    for (size_t i = 0; i < chunk->record.count; i++) {
        struct gpu_sample_entry entry;
        chunk_read(chunk, i, &entry, sizeof entry);
        const struct site *site = site_at(parser, entry.site);
        double gpu_start_ns = (double)entry.gpu_start_ns;
        if (site && (double)entry.elapsed_ns < PARSER_MAX_NS &&
            gpu_start_ns < PARSER_MAX_MOMENT_NS && gpu_start_ns > -PARSER_MAX_MOMENT_NS)
            LIST_ADD(parser->process->gpu_samples,
                     (struct gpu_sample){site, entry.subject, entry.gpu_clock,
                                         parser_moment_ns(parser, (double)entry.start),
                                         parser_ns(parser, entry.call_ticks), entry.elapsed_ns,
                                         entry.gpu_start_ns, parser_ns(parser, entry.end_ticks)});
    }
}

static int earliest_call_first(const void *left, const void *right) {
    return ORDER(((const struct call *)left)->start_ns, ((const struct call *)right)->start_ns);
}

static int earliest_sample_first(const void *left, const void *right) {
    return ORDER(((const struct gpu_sample *)left)->start_ns,
                 ((const struct gpu_sample *)right)->start_ns);
}

static uint16_t thread_number(struct index *numbers, record_ref table) {
    uint16_t *number = index_get(numbers, hash_mix(0, table));
    if (!number) {
        number = NEW(uint16_t);
        *number = (uint16_t)numbers->map.count;
        index_put(numbers, hash_mix(0, table), number);
    }
    return *number;
}

void parse_rings(struct parser *parser) {
    struct process *process = parser->process;
    uint64_t lost_until = 0, count = 0;
    struct index edges = {0};
    FOR_EACH (chunk, parser->chunks) {
        if (chunk.record.head.tag == RECORD_CALLS || chunk.record.head.tag == RECORD_SUBMISSIONS)
            raise_to(&lost_until, chunk.record.lost_until);
        if (chunk.record.head.tag == RECORD_CALLS) {
            count += chunk.record.count;
            collect_edges(&edges, &chunk);
        }
    }
    process->has_lost_calls = lost_until;
    process->calls.items = NEW_ARRAY(struct call, count);
    FOR_EACH (chunk, parser->chunks) {
        if (chunk.record.head.tag == RECORD_CALLS)
            add_calls(parser, &chunk, thread_number(&parser->thread_numbers, chunk.record.table),
                      lost_until, &edges);
        else if (chunk.record.head.tag == RECORD_GPU_SAMPLES)
            add_samples(parser, &chunk);
    }
    LIST_SORT(process->calls, earliest_call_first);
    LIST_SORT(process->gpu_samples, earliest_sample_first);
    parse_activities(parser);
}
