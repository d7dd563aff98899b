/* Reads the samples of the host, and the censuses of its threads. */
#include "load/parser.h"

static void add_samples(struct parser *parser, const struct chunk *chunk) {
    struct process *process = parser->process;
    for (size_t i = 0; i < chunk->record.count; i++) {
        struct host_sample_entry entry;
        chunk_read(chunk, i, &entry, sizeof entry);
        const uint16_t *thread =
            entry.table ? index_get(&parser->thread_numbers, hash_mix(0, entry.table)) : NULL;
        if (entry.state >= HOST_STATE_COUNT || !entry.weight_us)
            continue;
        process->host_samples.items[process->host_samples.count++] =
            (struct host_sample){parser_moment_ns(parser, (double)entry.start),
                                 parser_find(parser, entry.native, RECORD_STACK),
                                 parser_find(parser, entry.python, RECORD_PYTHON_STACK),
                                 parser_find(parser, entry.holder, RECORD_PYTHON_STACK),
                                 entry.weight_us,
                                 thread ? *thread : UNKNOWN_THREAD,
                                 entry.round,
                                 entry.state,
                                 entry.flags};
    }
}

static bool is_plausible(struct crowd crowd) {
    return (double)crowd.running_ns < PARSER_MAX_NS && (double)crowd.waiting_ns < PARSER_MAX_NS;
}

static void add_head_counts(struct parser *parser, const struct chunk *chunk) {
    for (size_t i = 0; i < chunk->record.count; i++) {
        struct census_entry entry;
        chunk_read(chunk, i, &entry, sizeof entry);
        if (entry.ns && (double)entry.ns < PARSER_MAX_NS && is_plausible(entry.own) &&
            is_plausible(entry.workers))
            LIST_ADD(parser->process->head_counts,
                     (struct head_count){parser_moment_ns(parser, (double)entry.start), entry.ns,
                                         entry.own, entry.workers, entry.cores});
    }
}

static int earliest_first(const void *left, const void *right) {
    return ORDER(((const struct host_sample *)left)->start_ns,
                 ((const struct host_sample *)right)->start_ns);
}

void parse_host_samples(struct parser *parser) {
    size_t count = 0;
    FOR_EACH (chunk, parser->chunks)
        count += chunk.record.head.tag == RECORD_HOST_SAMPLES ? chunk.record.count : 0;
    parser->process->host_samples.items = NEW_ARRAY(struct host_sample, count);
    FOR_EACH (chunk, parser->chunks) {
        if (chunk.record.head.tag == RECORD_HOST_SAMPLES)
            add_samples(parser, &chunk);
        else if (chunk.record.head.tag == RECORD_CENSUSES)
            add_head_counts(parser, &chunk);
    }
    LIST_SORT(parser->process->host_samples, earliest_first);
}
