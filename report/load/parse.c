#include "load/parse.h"

#include <stdlib.h>

#include "base/fail.h"
#include "common/command_line.h"
#include "load/parser.h"

static void *parse_string(struct parser *parser, struct record_array text) {
    if (!parser_require(parser, memchr(text.items, '\0', text.bytes)))
        return NULL;
    /* One copy for the whole run, so that equal names have equal addresses. */
    uint64_t key = hash_text(RECORD_STRING, text.items);
    char *known = index_get(&parser->run->known, key);
    return known ? known : index_put(&parser->run->known, key, arena_string(text.items));
}

static void parse_api_names(struct parser *parser, const char *names) {
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' ')) {
        uint64_t key = hash_bytes(RECORD_SITE, names, length);
        const struct api *api = index_get(&parser->run->known, key);
        if (!api && !(api = api_by_name(arena_copy(names, length)))) {
            struct api *newer = NEW(struct api);
            newer->name = arena_copy(names, length);
            api = newer;
        }
        LIST_ADD(parser->apis, index_put(&parser->run->known, key, (void *)api));
    }
}

static void *parse_counts(struct parser *parser, const struct counts_record *record,
                          struct record_array array) {
    if (!parser_require(parser, parser->apis.count * sizeof *record->apis <= array.bytes))
        return NULL;
    for (size_t i = 0; i < parser->apis.count; i++) {
        struct api_count count;
        memcpy(&count, (const char *)array.items + i * sizeof count, sizeof count);
        if (!count.calls || !parser_require(parser, count.calls < PARSER_MAX_CALLS &&
                                                        count.errors < PARSER_MAX_CALLS))
            continue;
        struct api_total *total = run_api_total(parser->run, parser->apis.items[i]);
        total->calls += count.calls;
        total->errors += count.errors;
    }
    parser->process->sampled_calls += record->sampled_calls;
    parser->process->sampled_ns += parser_ns(parser, (double)record->sampled_ticks);
    return parser;
}

static void *parse_device(struct parser *parser, const struct device_record *record) {
    LIST_ADD(parser->process->cards,
             (struct card){record->device, parser_text(parser, record->name), record->uuid_hash,
                           record->threads_per_multiprocessor, record->bus_bytes_per_us,
                           record->capability, record->multiprocessors, record->memory_bus_bits,
                           record->clock_khz, record->memory_clock_khz});
    return parser;
}

/* NULL means damage. A record to which none refers becomes the parser itself. */
static void *parse_record(struct parser *parser, const struct record *record) {
    if (!layout_knows(record)) {
        parser->run->skipped_records++;
        return record->tag && parser->header->version > 1 ? parser : NULL;
    }
    union record_fields fields;
    struct record_array array;
    if (!layout_read_record(parser->header, record, &fields, &array))
        return NULL;
    /* clang-format off */
    switch (record->tag) {
    case RECORD_STRING:       return parse_string(parser, array);
    case RECORD_MODULE:       return parse_module(parser, &fields.module);
    case RECORD_STACK:        return parse_stack(parser, &fields.stack, array);
    case RECORD_PYTHON_STACK: return parse_python_stack(parser, &fields.python_stack, array);
    case RECORD_COUNTS:       return parse_counts(parser, &fields.counts, array);
    case RECORD_KERNEL:       return parse_kernel(parser, &fields.kernel);
    case RECORD_SITE:         return parse_site(parser, &fields.site);
    case RECORD_DETAIL:       return parse_detail(parser, &fields.detail);
    case RECORD_CALLS:
    case RECORD_SUBMISSIONS:
    case RECORD_ACTIVITIES:
    case RECORD_HOST_SAMPLES:
    case RECORD_CENSUSES:
    case RECORD_LEVELS:
    case RECORD_GPU_SAMPLES:  return parse_chunk(parser, &fields.chunk, array);
    case RECORD_REGION:       return parse_region(parser, &fields.region, array);
    case RECORD_GRAPH:        return parse_graph(parser, &fields.graph, array);
    case RECORD_DEVICE:       return parse_device(parser, &fields.device);
    case RECORD_PRODUCT:      return parse_product(parser, &fields.product);
    case RECORD_DEVICE_CODE:  return parse_device_code(parser, &fields.device_code, array);
    case RECORD_SPACE:        return parse_space(parser, &fields.space);
    case RECORD_HOLDER:       return parse_holder(parser, &fields.holder);
    default:                  return NULL;
    }
    /* clang-format on */
}

static void add_cache_use(struct run *run, uint32_t attribute, uint64_t served) {
    for (size_t i = 0; i < run->cache.count; i++) {
        if (run->cache.items[i].attribute == attribute) {
            run->cache.items[i].served += served;
            return;
        }
    }
    LIST_ADD(run->cache, (struct cache_use){attribute, served});
}

/* An older profile has the whole line, with spaces between its words. */
static void set_command(struct parser *parser) {
    const struct profile_header *header = parser->header;
    struct process *process = parser->process;
    process->command = parser_text(parser, header->command);
    if (header->features & FEATURE_SHORT_COMMAND) {
        process->whole_command =
            header->whole_command ? parser_text(parser, header->whole_command) : NULL;
        return;
    }
    char *words = arena_string(process->whole_command = process->command), text[COMMAND_LINE_BYTES];
    for (char *space = words; (space = strchr(space, ' '));)
        *space++ = '\0';
    command_line_shorten(text, words, strlen(process->whole_command));
    process->command = arena_string(text);
}

static void add_process(struct parser *parser) {
    const struct profile_header *header = parser->header;
    struct process *process = parser->process;
    set_command(parser);
    process->host = parser_text(parser, header->host);
    process->run_name = parser_text(parser, header->run);
    process->sampling_problem = header->sampling_problem;
    process->exact_state = header->exact_state;
    process->exact_status = header->exact_status;
    process->host_flags = header->host_flags;
    process->driver_text = parser_text(parser, header->driver_text);
    parse_rings(parser);
    parse_memory_finish(parser);
    parse_host_samples(parser);
    parse_regions_finish(parser);
    LIST_ADD(parser->run->processes, process);
    parser->run->flags |= process->flags;
    parser->run->dropped_calls += process->dropped_calls;
    for (size_t i = 0; i < CACHED_ATTRIBUTE_COUNT; i++)
        if (header->cache[i].served)
            add_cache_use(parser->run, (uint32_t)header->cache[i].attribute,
                          header->cache[i].served);
}

const char *profile_parse(struct run *run, const struct profile_header *header, const void *bytes) {
    struct clock_pair start = header->start, end = header->latest[header->latest_index];
    if (end.ticks <= start.ticks || end.monotonic_ns <= start.monotonic_ns ||
        (double)(end.monotonic_ns - start.monotonic_ns) > PARSER_MAX_MOMENT_NS ||
        !header->api_names || header->dropped_calls > PARSER_MAX_CALLS)
        return "the profile's header is damaged";

    struct parser parser = {run, header, bytes, NEW(struct process), .is_damaged = false};
    *parser.process = (struct process){
        .pid = header->pid,
        .rank = header->rank,
        .rank_count = header->rank_count,
        .flags =
            header->flags | (header->flags & PROFILE_REGIONS_LAG ? PROFILE_LOST_REGION_ENTRIES : 0),
        .features = header->features,
        .start_unix_ns = header->start_unix_ns,
        .wall_ns = end.monotonic_ns - start.monotonic_ns,
        .slow_path_ns = header->slow_path_ns,
        .dropped_calls = header->dropped_calls};
    parser.ns_per_tick = (double)parser.process->wall_ns / (double)(end.ticks - start.ticks);
    parser.parsed = calloc(header->used / RECORD_ALIGNMENT, sizeof *parser.parsed);
    if (!parser.parsed)
        fail("out of memory");

    record_ref ref = record_size(header->size);
    while (ref < header->used) {
        const struct record *record = parser_record(&parser, ref);
        bool fits = record->size && record->size % RECORD_ALIGNMENT == 0 &&
                    record->size <= header->used - ref;
        void *parsed = fits ? parse_record(&parser, record) : NULL;
        if (!parser_require(&parser, parsed) || parser.is_damaged)
            break;
        parser.parsed[ref / RECORD_ALIGNMENT] = parsed;
        if (ref == header->api_names)
            parse_api_names(&parser, parser_text(&parser, ref));
        ref += record->size;
    }
    if (parser_require(&parser, parser.apis.count) && !parser.is_damaged)
        add_process(&parser);
    free(parser.parsed);
    return parser.is_damaged ? arena_format("the profile is damaged at byte %u", ref) : NULL;
}
