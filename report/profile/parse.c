#include "profile/parse.h"

#include <stdlib.h>

#include "base/fail.h"

/* Eleven days. It keeps sums of times far from overflowing. */
static const double MAX_NS = 1e15;

/* Likewise for counts. */
static const uint64_t MAX_CALLS = 1000000000000000;

struct parser {
    struct run *run;
    const struct profile_header *header;
    struct process *process;
    double ns_per_tick;
    LIST(const struct api *) apis;
    struct index sites;
    void **parsed; /* what each record has become, by its offset */
    bool is_damaged;
};

const char *profile_check_header(const struct profile_header *header, uint64_t file_bytes) {
    if (file_bytes < sizeof header->magic ||
        memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic) != 0)
        return "not a cudaspy profile";
    if (file_bytes < sizeof *header)
        return "the profile is cut short";
    if (header->version != PROFILE_VERSION)
        return arena_format("the profile has format version %u; this cudaspy reads version %d",
                            header->version, PROFILE_VERSION);
    if (header->used < record_size(sizeof *header) || header->used > PROFILE_MAX_BYTES ||
        header->used % RECORD_ALIGNMENT || header->latest_index > 1)
        return "the profile's header is damaged";
    return file_bytes < header->used ? "the profile is cut short" : NULL;
}

static const void *record_at(const struct parser *parser, record_ref ref) {
    return (const char *)parser->header + ref;
}

static bool require(struct parser *parser, bool condition) {
    parser->is_damaged |= !condition;
    return condition;
}

/* What an earlier record of this kind has become. NULL for no record. */
static void *follow(struct parser *parser, record_ref ref, enum record_tag tag) {
    if (!ref || !require(parser, ref < parser->header->used && ref % RECORD_ALIGNMENT == 0))
        return NULL;
    void *parsed = parser->parsed[ref / RECORD_ALIGNMENT];
    const struct record *record = record_at(parser, ref);
    return require(parser, parsed && record->tag == tag) ? parsed : NULL;
}

static const char *text_at(struct parser *parser, record_ref ref) {
    const char *text = follow(parser, ref, RECORD_STRING);
    return text ? text : "";
}

static uint64_t to_ns(const struct parser *parser, double ticks) {
    double ns = ticks * parser->ns_per_tick + 0.5;
    return (uint64_t)(ns < MAX_NS ? ns : MAX_NS);
}

static void *parse_string(struct parser *parser, const struct string_record *record) {
    if (!require(parser, memchr(record->text, '\0', record->head.size - sizeof *record)))
        return NULL;
    /* One copy for the whole run, so that equal names have equal addresses. */
    uint64_t key = hash_text(RECORD_STRING, record->text);
    char *text = index_get(&parser->run->known, key);
    return text ? text : index_put(&parser->run->known, key, arena_string(record->text));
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

static void *parse_module(struct parser *parser, const struct module_record *record) {
    if (!require(parser, record->head.size >= sizeof *record))
        return NULL;
    const char *path = text_at(parser, record->path);
    require(parser, record->identity.build_id_size <= BUILD_ID_MAX);
    uint64_t key = hash_bytes((uintptr_t)path, &record->identity, sizeof record->identity);
    struct binary *binary = index_get(&parser->run->known, key);
    if (!binary) {
        binary = index_put(&parser->run->known, key, NEW(struct binary));
        *binary = (struct binary){.path = path, .identity = record->identity};
        LIST_ADD(parser->run->binaries, binary);
    }
    binary->flags |= record->flags;
    return binary;
}

static struct place parse_address(struct parser *parser, struct code_address code) {
    return (struct place){.binary = follow(parser, code.module, RECORD_MODULE),
                          .address = code.address};
}

static void *intern_stack(struct parser *parser, const struct place *places, size_t count,
                          enum stack_end end) {
    uint64_t key = hash_mix(RECORD_STACK, end);
    for (const struct place *place = places; place < places + count; place++)
        key = hash_mix(hash_mix(key + (uintptr_t)place->binary + (uintptr_t)place->python_file,
                                place->address + (uintptr_t)place->python_function),
                       place->python_line);
    struct stack *stack = index_get(&parser->run->known, key);
    if (stack)
        return stack;
    stack = index_put(&parser->run->known, key, NEW(struct stack));
    stack->end = end;
    stack->places.items = memcpy(NEW_ARRAY(struct place, count), places, count * sizeof *places);
    stack->places.count = count;
    FOR_EACH (place, stack->places) {
        stack->has_python |= place.python_file != NULL;
        if (place.binary)
            place.binary->has_frames = true;
    }
    return stack;
}

static bool holds(struct parser *parser, const struct record *record, size_t fixed_bytes,
                  size_t count, size_t item_bytes) {
    return require(parser,
                   count <= PROFILE_MAX_FRAMES && fixed_bytes + count * item_bytes <= record->size);
}

static void *parse_stack(struct parser *parser, const struct stack_record *record) {
    if (!holds(parser, &record->head, sizeof *record, record->count, sizeof *record->frames) ||
        !require(parser, record->end <= STACK_NO_UNWIND_INFO))
        return NULL;
    struct place places[PROFILE_MAX_FRAMES];
    for (uint32_t i = 0; i < record->count; i++)
        places[i] = parse_address(parser, record->frames[i]);
    return intern_stack(parser, places, record->count, record->end);
}

static void *parse_python_stack(struct parser *parser, const struct python_stack_record *record) {
    const struct stack *native = follow(parser, record->native, RECORD_STACK);
    if (!require(parser, native) ||
        !holds(parser, &record->head, sizeof *record, record->count, sizeof *record->frames))
        return NULL;
    struct place places[2 * PROFILE_MAX_FRAMES];
    size_t count = 0, next_native = 0;
    for (const struct python_frame *frame = record->frames; frame < record->frames + record->count;
         frame++) {
        while (next_native < frame->native_index && next_native < native->places.count)
            places[count++] = native->places.items[next_native++];
        places[count++] = (struct place){.python_file = text_at(parser, frame->file),
                                         .python_function = text_at(parser, frame->function),
                                         .python_line = frame->line};
    }
    while (next_native < native->places.count)
        places[count++] = native->places.items[next_native++];
    return intern_stack(parser, places, count, native->end);
}

static void *parse_counts(struct parser *parser, const struct counts_record *record) {
    if (!require(parser,
                 sizeof *record + parser->apis.count * sizeof *record->apis <= record->head.size))
        return NULL;
    for (size_t i = 0; i < parser->apis.count; i++) {
        struct api_count count = record->apis[i];
        if (!count.calls || !require(parser, count.calls < MAX_CALLS && count.errors < MAX_CALLS))
            continue;
        struct api_total *total = run_api_total(parser->run, parser->apis.items[i]);
        total->calls += count.calls;
        total->errors += count.errors;
    }
    parser->process->sampled_calls += record->sampled_calls;
    parser->process->sampled_ns += to_ns(parser, (double)record->sampled_ticks);
    return parser;
}

static void *parse_kernel(struct parser *parser, const struct kernel_record *record) {
    struct kernel kernel = {follow(parser, record->name, RECORD_STRING),
                            parse_address(parser, record->stub)};
    uint64_t key = hash_mix(hash_mix(RECORD_KERNEL, (uintptr_t)kernel.symbol),
                            (uintptr_t)kernel.stub.binary + kernel.stub.address);
    struct kernel *known = index_get(&parser->run->known, key);
    if (!known) {
        known = index_put(&parser->run->known, key, NEW(struct kernel));
        *known = kernel;
        if (kernel.stub.binary)
            kernel.stub.binary->has_frames = true;
    }
    return known;
}

/* The tables of all threads share one site. */
static struct site *find_site(struct parser *parser, const struct site_key *key) {
    if (!require(parser, key->api < parser->apis.count && key->direction <= ON_DEVICE &&
                             key->stack && key->stack < parser->header->used &&
                             key->stack % RECORD_ALIGNMENT == 0))
        return NULL;
    bool is_python = ((const struct record *)record_at(parser, key->stack))->tag != RECORD_STACK;
    struct site wanted = {
        .process = parser->process,
        .api = parser->apis.items[key->api],
        .stack = follow(parser, key->stack, is_python ? RECORD_PYTHON_STACK : RECORD_STACK),
        .device = key->device,
        .direction = key->direction,
        .amount_min = UINT64_MAX,
    };
    enum api_class class = wanted.api->class;
    if (class == CLASS_ATTRIBUTE)
        wanted.attribute = key->subject;
    else if (class == CLASS_LAUNCH)
        wanted.kernel = follow(parser, key->subject, RECORD_KERNEL);
    else if (class == CLASS_BUILD || class == CLASS_DESTROY || class == CLASS_SYNC)
        wanted.cause = follow(parser, key->subject, RECORD_SITE);
    if (parser->is_damaged)
        return NULL;

    uint64_t hash =
        hash_mix((uintptr_t)wanted.stack, (uintptr_t)wanted.kernel + (uintptr_t)wanted.cause);
    hash = hash_mix(hash, (uint64_t)wanted.attribute << 32 | (uint32_t)key->device);
    hash =
        hash_mix(hash, (uint64_t)key->api << 16 | (uint64_t)key->size_class << 8 | key->direction);
    struct site *site = index_get(&parser->sites, hash);
    if (!site) {
        site = index_put(&parser->sites, hash, NEW(struct site));
        *site = wanted;
        LIST_ADD(parser->process->sites, site);
        if (site->cause)
            LIST_ADD(site->cause->follow_ups, site);
    }
    return site;
}

static void raise_to(uint64_t *value, uint64_t candidate) {
    *value = candidate > *value ? candidate : *value;
}

static void *parse_site(struct parser *parser, const struct site_record *record) {
    if (!require(parser, record->head.size >= sizeof *record))
        return NULL;
    struct site *site = find_site(parser, &record->key);
    if (!site || !record->calls)
        return site;
    site->calls += record->calls;
    site->errors += record->errors;
    site->threads += record->threads;
    site->same_arguments += record->same_arguments;
    site->interleaved += record->interleaved;
    site->behind_work += record->behind_work;
    site->recreated += record->recreated;
    site->sampled += record->sampled;
    site->pageable += record->pageable;
    if (record->amount_max >= site->amount_max)
        site->shape = record->shape;
    site->amount_sum += record->amount_sum;
    site->amount_min =
        record->amount_min < site->amount_min ? record->amount_min : site->amount_min;
    raise_to(&site->amount_max, record->amount_max);
    site->multiprocessors =
        record->multiprocessors ? record->multiprocessors : site->multiprocessors;

    struct thread_share share = {record->table, to_ns(parser, (double)record->total_ticks),
                                 to_ns(parser, (double)record->first_ticks)};
    site->total_ns += share.total_ns;
    raise_to(&site->max_ns, to_ns(parser, (double)record->max_ticks));
    LIST_ADD(site->shares, share);
    LIST_ADD(site->latencies, (struct bin){share.first_ns, 1});
    LIST_ADD(site->timeline, (struct period){to_ns(parser, (double)record->first_start), 0, 1});
    if (!(parser->process->flags & PROFILE_FINISHED))
        raise_to(&parser->process->wall_ns, to_ns(parser, (double)record->last_end));
    return site;
}

static void *parse_detail(struct parser *parser, const struct detail_record *record) {
    if (!require(parser, record->head.size >= sizeof *record && record->timeline_shift < 64))
        return NULL;
    struct site *site = follow(parser, record->site, RECORD_SITE);
    if (!require(parser, site))
        return NULL;
    const struct site_record *totals = record_at(parser, record->site);
    for (unsigned i = 0; i < LATENCY_BUCKETS; i++) {
        if (!record->latencies[i])
            continue;
        uint64_t ticks = i + 1 < LATENCY_BUCKETS
                             ? (latency_bucket_floor(i) + latency_bucket_floor(i + 1)) / 2
                             : UINT64_MAX;
        ticks = ticks < totals->min_ticks ? totals->min_ticks : ticks;
        ticks = ticks > totals->max_ticks ? totals->max_ticks : ticks;
        LIST_ADD(site->latencies, (struct bin){to_ns(parser, (double)ticks), record->latencies[i]});
    }
    /* Bucket N holds the gaps from 2^(N-1) to 2^N ticks; 0.7 is its geometric middle. */
    for (unsigned i = 0; i < GAP_BUCKETS; i++)
        if (record->gaps[i])
            LIST_ADD(site->gaps,
                     (struct bin){to_ns(parser, 0.7 * (double)(1ULL << i)), record->gaps[i]});
    double slot_ticks = (double)(1ULL << record->timeline_shift);
    for (unsigned i = 0; i < TIMELINE_SLOTS; i++)
        if (record->timeline[i])
            LIST_ADD(site->timeline,
                     (struct period){to_ns(parser, i * slot_ticks), to_ns(parser, slot_ticks),
                                     record->timeline[i]});
    return parser;
}

/* NULL means damage. A record to which none refers becomes the parser itself. */
static void *parse_record(struct parser *parser, const void *record) {
    /* clang-format off */
    switch (((const struct record *)record)->tag) {
    case RECORD_STRING:       return parse_string(parser, record);
    case RECORD_MODULE:       return parse_module(parser, record);
    case RECORD_STACK:        return parse_stack(parser, record);
    case RECORD_PYTHON_STACK: return parse_python_stack(parser, record);
    case RECORD_COUNTS:       return parse_counts(parser, record);
    case RECORD_KERNEL:       return parse_kernel(parser, record);
    case RECORD_SITE:         return parse_site(parser, record);
    case RECORD_DETAIL:       return parse_detail(parser, record);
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

static void add_process(struct parser *parser) {
    const struct profile_header *header = parser->header;
    struct process *process = parser->process;
    process->command = text_at(parser, header->command);
    process->host = text_at(parser, header->host);
    process->run_name = text_at(parser, header->run);
    LIST_ADD(parser->run->processes, process);
    parser->run->flags |= process->flags;
    parser->run->dropped_calls += process->dropped_calls;
    for (size_t i = 0; i < CACHED_ATTRIBUTE_COUNT; i++)
        if (header->cache[i].served)
            add_cache_use(parser->run, (uint32_t)header->cache[i].attribute,
                          header->cache[i].served);
}

const char *profile_parse(struct run *run, const struct profile_header *header) {
    struct clock_pair start = header->start, end = header->latest[header->latest_index];
    if (end.ticks <= start.ticks || end.monotonic_ns <= start.monotonic_ns ||
        (double)(end.monotonic_ns - start.monotonic_ns) > 100 * MAX_NS || !header->api_names ||
        header->dropped_calls > MAX_CALLS)
        return "the profile's header is damaged";

    struct parser parser = {run, header, NEW(struct process), .is_damaged = false};
    *parser.process = (struct process){.pid = header->pid,
                                       .rank = header->rank,
                                       .flags = header->flags,
                                       .start_unix_ns = header->start_unix_ns,
                                       .wall_ns = end.monotonic_ns - start.monotonic_ns,
                                       .slow_path_ns = header->slow_path_ns,
                                       .dropped_calls = header->dropped_calls};
    parser.ns_per_tick = (double)parser.process->wall_ns / (double)(end.ticks - start.ticks);
    parser.parsed = calloc(header->used / RECORD_ALIGNMENT, sizeof *parser.parsed);
    if (!parser.parsed)
        fail("out of memory");

    record_ref ref = record_size(sizeof *header);
    while (ref < header->used) {
        const struct record *record = record_at(&parser, ref);
        bool fits = record->size && record->size % RECORD_ALIGNMENT == 0 &&
                    record->size <= header->used - ref;
        void *parsed = fits ? parse_record(&parser, record) : NULL;
        if (!require(&parser, parsed) || parser.is_damaged)
            break;
        parser.parsed[ref / RECORD_ALIGNMENT] = parsed;
        if (ref == header->api_names)
            parse_api_names(&parser, text_at(&parser, ref));
        ref += record->size;
    }
    if (require(&parser, parser.apis.count) && !parser.is_damaged)
        add_process(&parser);
    free(parser.parsed);
    return parser.is_damaged ? arena_format("the profile is damaged at byte %u", ref) : NULL;
}
