/* Reads the totals and the distributions of call sites. */
#include "base/amounts.h"
#include "load/parser.h"

/* The tables of all threads share one site. */
static struct site *find_site(struct parser *parser, const struct site_key *key) {
    if (!parser_require(parser,
                        key->api < parser->apis.count && key->direction <= ON_HOST && key->stack))
        return NULL;
    struct site wanted = {
        .process = parser->process,
        .api = parser->apis.items[key->api],
        .stack = parser_stack(parser, key->stack),
        .device = key->device,
        .direction = key->direction,
        .amount_min = UINT64_MAX,
    };
    struct site *cause = NULL;
    enum api_class class = wanted.api->class;
    if (class == CLASS_ATTRIBUTE || class == CLASS_SLOW_QUERY)
        wanted.attribute = key->subject;
    else if (class == CLASS_LAUNCH)
        wanted.kernel = parser_follow(parser, key->subject, RECORD_KERNEL);
    else if (class == CLASS_GRAPH_LAUNCH)
        wanted.graph = parser_follow(parser, key->subject, RECORD_GRAPH);
    else if (class == CLASS_BUILD || class == CLASS_DESTROY || class == CLASS_SYNC ||
             wanted.api->in_session)
        wanted.cause = cause = parser_follow(parser, key->subject, RECORD_SITE);
    if (parser->is_damaged)
        return NULL;

    uint64_t hash =
        hash_mix((uintptr_t)wanted.stack,
                 (uintptr_t)wanted.kernel + (uintptr_t)wanted.cause + (uintptr_t)wanted.graph);
    hash = hash_mix(hash, (uint64_t)wanted.attribute << 32 | (uint32_t)key->device);
    hash =
        hash_mix(hash, (uint64_t)key->api << 16 | (uint64_t)key->size_class << 8 | key->direction);
    struct site *site = index_get(&parser->sites, hash);
    if (!site) {
        site = index_put(&parser->sites, hash, NEW(struct site));
        *site = wanted;
        LIST_ADD(parser->process->sites, site);
        if (cause)
            LIST_ADD(cause->follow_ups, site);
    }
    return site;
}

void *parse_site(struct parser *parser, const struct site_record *record) {
    struct site *site = find_site(parser, &record->key);
    if (!site || !record->calls)
        return site;
    site->calls += record->calls;
    site->errors += record->errors;
    site->threads += record->threads;
    site->same_arguments += record->same_arguments;
    site->interleaved += record->interleaved;
    site->behind_work += record->behind_work;
    site->covered_waits += record->covered_waits;
    site->captured += record->captured;
    site->syncs += record->syncs;
    uint64_t first_error_ns = parser_moment_ns(parser, (double)record->first_error_start);
    if (record->first_error && (!site->first_error || first_error_ns < site->first_error_ns)) {
        site->first_error = record->first_error;
        site->first_error_ns = first_error_ns;
    }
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
    site->occupancy = record->occupancy.block_threads ? record->occupancy : site->occupancy;

    struct thread_share share = {record->table, parser_ns(parser, (double)record->total_ticks),
                                 parser_ns(parser, (double)record->first_ticks)};
    site->total_ns += share.total_ns;
    raise_to(&site->max_ns, parser_ns(parser, (double)record->max_ticks));
    LIST_ADD(site->shares, share);
    LIST_ADD(site->latencies, (struct bin){share.first_ns, 1});
    uint64_t first_ns = parser_moment_ns(parser, (double)record->first_start);
    site->first_ns = site->timeline.count && site->first_ns < first_ns ? site->first_ns : first_ns;
    LIST_ADD(site->timeline, (struct period){first_ns, 0, 1});
    raise_to(&site->last_ns, parser_moment_ns(parser, (double)record->last_end));
    if (!(parser->process->flags & PROFILE_FINISHED))
        raise_to(&parser->process->wall_ns, site->last_ns);
    return site;
}

/* Bucket N holds the gaps from 2^(N-1) to 2^N ticks, and 0.7 is its geometric middle. The last has
 * no upper end, so its gaps share the time that nothing else accounts for. */
static void add_gaps(struct parser *parser, struct site *site, const struct detail_record *record,
                     const struct site_record *totals) {
    double rest_ticks =
        (double)totals->last_end - (double)totals->first_start - (double)totals->total_ticks;
    for (unsigned i = 0; i < GAP_BUCKETS; i++) {
        if (!record->gaps[i])
            continue;
        double upper = (double)(1ULL << i), ticks = 0.7 * upper;
        if (i + 1 == GAP_BUCKETS)
            ticks =
                rest_ticks > upper / 2 * record->gaps[i] ? rest_ticks / record->gaps[i] : upper / 2;
        rest_ticks -= ticks * record->gaps[i];
        LIST_ADD(site->gaps, (struct bin){parser_ns(parser, ticks), record->gaps[i]});
    }
}

void *parse_detail(struct parser *parser, const struct detail_record *record) {
    if (!parser_require(parser, record->timeline_shift < 64))
        return NULL;
    struct site *site = parser_follow(parser, record->site, RECORD_SITE);
    if (!parser_require(parser, site))
        return NULL;
    const struct site_record *totals = (const void *)parser_record(parser, record->site);
    for (unsigned i = 0; i < LATENCY_BUCKETS; i++) {
        if (!record->latencies[i])
            continue;
        uint64_t ticks = i + 1 < LATENCY_BUCKETS
                             ? (latency_bucket_floor(i) + latency_bucket_floor(i + 1)) / 2
                             : UINT64_MAX;
        ticks = ticks < totals->min_ticks ? totals->min_ticks : ticks;
        ticks = ticks > totals->max_ticks ? totals->max_ticks : ticks;
        LIST_ADD(site->latencies,
                 (struct bin){parser_ns(parser, (double)ticks), record->latencies[i]});
    }
    add_gaps(parser, site, record, totals);
    if (parser->process->features & FEATURE_COUNTS && !site->rounds)
        site->rounds = memcpy(NEW(struct round_maxima), &record->rounds, sizeof record->rounds);
    double slot_ticks = (double)(1ULL << record->timeline_shift);
    for (unsigned i = 0; i < TIMELINE_SLOTS; i++)
        if (record->timeline[i])
            LIST_ADD(site->timeline,
                     (struct period){parser_moment_ns(parser, i * slot_ticks),
                                     parser_ns(parser, slot_ticks), record->timeline[i]});
    return parser;
}

static bool holds(site_list sites, const struct site *wanted) {
    FOR_EACH (site, sites)
        if (site == wanted)
            return true;
    return false;
}

/* One multiply-add of complex numbers is four of real ones. */
static double flops_of(const struct product_record *record) {
    unsigned type = record->kind.input_type;
    bool is_complex =
        (type >= DATA_COMPLEX_32F && type <= DATA_COMPLEX_8I) || type == DATA_COMPLEX_16BF;
    return (is_complex ? 8 : 2) *
           (0x1p64 * (double)record->multiply_adds[1] + (double)record->multiply_adds[0]);
}

void *parse_product(struct parser *parser, const struct product_record *record) {
    struct site *lead = parser_follow(parser, record->kind.sites[0], RECORD_SITE);
    if (!parser_require(parser, lead && record->kind.api < parser->apis.count &&
                                    record->calls < PARSER_MAX_CALLS))
        return NULL;
    struct product *product = NEW(struct product);
    *product =
        (struct product){.api = parser->apis.items[record->kind.api],
                         .kind = record->kind,
                         .varied_sizes = record->varied_sizes,
                         .order = parser->products++,
                         .direct_calls = less(record->calls, record->captured),
                         .flops = record->calls ? flops_of(record) / (double)record->calls : 0};
    memcpy(product->sizes, record->sizes, sizeof product->sizes);
    for (size_t i = 0; i < PRODUCT_SITES; i++) {
        const struct site *site = parser_follow(parser, record->kind.sites[i], RECORD_SITE);
        if (site && !holds(product->sites, site))
            LIST_ADD(product->sites, site);
    }
    LIST_ADD(lead->products, product);
    return product;
}
