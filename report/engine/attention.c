#include "engine/attention.h"

#include <string.h>

/* Scaling, masks, casts and dropout come between a product and the softmax. */
enum { MOST_BETWEEN = 10 };

/* One piece of work, among those of a stream or a graph. */
struct piece_of_work {
    const struct site *site;
    uint64_t ns;
};

typedef LIST(struct piece_of_work) sequence;

struct finder {
    const struct analysed_run *run;
    struct attention found;
    struct index is_softmax, inside_ns, all_ns;
    site_list sites;
};

static int descending(const void *left, const void *right) {
    return ORDER(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* With one query, as in decoding, the scores are no larger than the keys. */
struct attention_shape attention_shape_of(const struct matmul *matmul) {
    enum { LARGEST_HEAD = 256, LEAST_HEAD = 8, SHORTEST_SEQUENCE = 64 };
    struct attention_shape shape = {.heads = matmul->product->sizes[PRODUCT_BATCH]};
    memcpy(shape.sizes, matmul->product->sizes, sizeof shape.sizes);
    list_sort(shape.sizes, COUNT_OF(shape.sizes), sizeof *shape.sizes, descending);
    bool fits = matmul->type != MATH_FP64 && shape.sizes[2] >= LEAST_HEAD &&
                shape.sizes[2] <= LARGEST_HEAD && shape.sizes[1] >= SHORTEST_SEQUENCE;
    return fits ? shape : (struct attention_shape){0};
}

/* The values may have another size than the keys. A shape that varies is only known roughly. */
static bool share_scores(const struct matmul *one, const struct matmul *other) {
    struct attention_shape a = attention_shape_of(one), b = attention_shape_of(other);
    return a.heads && a.heads == b.heads &&
           (one->product->varied_sizes || other->product->varied_sizes ||
            (a.sizes[0] == b.sizes[0] && a.sizes[1] == b.sizes[1]));
}

/* A product of `site` over the same scores as one of `other`; or NULL. */
static const struct matmul *partner_at(const struct finder *finder, const struct site *site,
                                       const struct site *other) {
    matmul_list ones = matmuls_at(finder->run->matmuls, site),
                others = matmuls_at(finder->run->matmuls, other);
    FOR_EACH (one, ones)
        FOR_EACH (two, others)
            if (share_scores(one, two))
                return one;
    return NULL;
}

static bool is_softmax(struct finder *finder, const struct site *site) {
    enum { NO = 1, YES };
    uint64_t *known = index_number(&finder->is_softmax, hash_mix(0, (uintptr_t)site));
    if (!*known) {
        const char *name = site->kernel ? kernel_name(finder->run->symbolizer, site) : "";
        *known = strcasestr(name, "softmax") && !strcasestr(name, "logsoftmax") &&
                         !strcasestr(name, "log_softmax")
                     ? YES
                     : NO;
    }
    return *known == YES;
}

/* The place of the nearest product in that direction; `from` if there is none. */
static size_t next_product(const struct finder *finder, sequence work, size_t from, int direction) {
    for (size_t i = from + (size_t)direction, count = 0; i < work.count && count <= MOST_BETWEEN;
         i += (size_t)direction, count++)
        if (matmuls_at(finder->run->matmuls, work.items[i].site).count)
            return i;
    return from;
}

static void add_time(struct finder *finder, struct index *times, struct piece_of_work piece) {
    if (times == &finder->all_ns && !index_get(times, hash_mix(0, (uintptr_t)piece.site)))
        LIST_ADD(finder->sites, piece.site);
    *index_number(times, hash_mix(0, (uintptr_t)piece.site)) += piece.ns + 1;
}

/* The backward pass has two products on each side. */
static size_t outermost_product(const struct finder *finder, sequence work, size_t inner,
                                int direction) {
    size_t outer = next_product(finder, work, inner, direction);
    bool is_next = outer + 1 == inner || inner + 1 == outer;
    return is_next && partner_at(finder, work.items[outer].site, work.items[inner].site) ? outer
                                                                                         : inner;
}

static void search(struct finder *finder, sequence work) {
    size_t counted_until = 0;
    FOR_EACH (piece, work) {
        add_time(finder, &finder->all_ns, piece);
        if (piece_index < counted_until || !is_softmax(finder, piece.site))
            continue;
        size_t first = next_product(finder, work, piece_index, -1),
               last = next_product(finder, work, piece_index, 1);
        const struct matmul *product =
            partner_at(finder, work.items[first].site, work.items[last].site);
        if (!product)
            continue;
        first = outermost_product(finder, work, first, -1);
        last = outermost_product(finder, work, last, 1);
        for (size_t i = first > counted_until ? first : counted_until; i <= last; i++)
            add_time(finder, &finder->inside_ns, work.items[i]);
        counted_until = last + 1;
        if (!finder->found.largest || product->gpu_ns > finder->found.largest->gpu_ns)
            finder->found.largest = product;
    }
}

static bool has_candidates(const struct analysed_run *run) {
    FOR_EACH (matmul, run->matmuls->list)
        if (attention_shape_of(matmul).heads)
            return true;
    return false;
}

static void search_calls(struct finder *finder, const struct timeline *timeline) {
    LIST(sequence *) streams = {0};
    struct index by_stream = {0};
    process_take_turn(timeline->schedule.process);
    for (size_t i = timeline->first_call; i < timeline->end_call; i++) {
        const struct call *call = &timeline->schedule.process->calls.items[i];
        if (call->site->api->class != CLASS_LAUNCH || !(call->flags & CALL_QUEUES_WORK))
            continue;
        uint64_t key = hash_mix(call->thread, call->stream);
        sequence *work = index_get(&by_stream, key);
        if (!work)
            LIST_ADD(streams, work = index_put(&by_stream, key, NEW(sequence)));
        LIST_ADD(*work, (struct piece_of_work){call->site,
                                               span_length_ns(timeline->schedule.placed[i].gpu)});
    }
    FOR_EACH (work, streams)
        search(finder, *work);
}

struct attention attention_of(const struct analysed_run *run, const struct timeline *timeline) {
    struct finder finder = {.run = run};
    if (!has_candidates(run))
        return finder.found;
    search_calls(&finder, timeline);
    FOR_EACH (site, timeline->schedule.process->sites) {
        sequence work = {0};
        for (size_t i = 0; site->graph && i < site->graph->nodes.count; i++)
            LIST_ADD(work, (struct piece_of_work){site->graph->nodes.items[i].site, 0});
        search(&finder, work);
    }
    FOR_EACH (site, finder.sites) {
        uint64_t key = hash_mix(0, (uintptr_t)site);
        const uint64_t *inside_ns = index_get(&finder.inside_ns, key);
        if (inside_ns)
            *(double *)index_put(&finder.found.parts, key, NEW(double)) =
                (double)*inside_ns / (double)*index_number(&finder.all_ns, key);
    }
    return finder.found;
}
