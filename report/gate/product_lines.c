#include "gate/product_lines.h"

#include <math.h>

#include "base/amounts.h"
#include "costs/alignment.h"
#include "frames/source.h"
#include "gate/nests.h"

double product_line_flops(const struct product_line *line) {
    double flops = 0;
    FOR_EACH (class, line->classes)
        flops += class->flops;
    return flops;
}

struct product_class *product_line_class(struct product_line *line, enum arithmetic type,
                                         bool is_odd) {
    FOR_EACH (class, line->classes)
        if (class->type == type && class->is_odd == is_odd)
            return class;
    struct product_class *class = NEW(struct product_class);
    *class = (struct product_class){type, .is_odd = is_odd};
    LIST_ADD(line->classes, class);
    return class;
}

struct builder {
    product_lines lines;
    struct index by_key;
    struct symbolizer *symbolizer;
};

/* A product in a graph is at the line that was captured. */
static struct product_line *line_for(struct builder *builder, const struct product *product) {
    const struct site *site = product->sites.items[0];
    const struct trace *trace = trace_of(builder->symbolizer, site->stack)->unrefined;
    const char *part = trace->backward_node                            ? trace->backward_node
                       : trace->python && trace->python != trace->user ? trace->python->module
                                                                       : "";
    const struct frame *caller = trace_caller(trace);
    uint64_t key =
        hash_text(frame_hash(trace_location(trace)) + (caller ? frame_hash(caller) : 0), part);
    struct product_line *line = index_get(&builder->by_key, key);
    if (!line) {
        LIST_ADD(builder->lines, line = index_put(&builder->by_key, key, NEW(struct product_line)));
        *line = (struct product_line){
            *loop_name_of(trace_location(trace), site->process), .part = part,
            .caller = caller ? loop_name_of(caller, site->process)->code : ""};
    }
    return line;
}

static void add_call(struct builder *builder, const struct census_call *call) {
    double steady = 1 - (double)call->starts[COUNT_LAUNCH] / (double)call->totals[COUNT_LAUNCH];
    FOR_EACH (site, call->sites) {
        product_uses uses = site_product_uses(site);
        FOR_EACH (use, uses) {
            struct product_line *line = line_for(builder, use.product);
            if (steady > 0)
                LIST_ADD(line->shares,
                         (struct product_share){use.product, call, steady * (double)use.calls});
            else
                line->start_flops += (double)use.calls * use.product->flops;
        }
    }
}

static uint64_t shape_key(const struct product *product) {
    return hash_bytes(product->varied_sizes, product->sizes, sizeof product->sizes);
}

static int first_seen_first(const void *left, const void *right) {
    const struct product *a = ((const struct product_share *)left)->product,
                         *b = ((const struct product_share *)right)->product;
    int order = ORDER(a->sites.items[0]->process->pid, b->sites.items[0]->process->pid);
    return order ? order : ORDER(a->order, b->order);
}

/* The calls of each shape in the steady rounds, in thousandths. */
static struct index calls_by_shape(const struct product_line *line) {
    struct index calls = {0};
    FOR_EACH (share, line->shares)
        *index_number(&calls, shape_key(share.product)) += (uint64_t)llround(1000 * share.calls);
    return calls;
}

/* A shape that every round has equally often does not follow the data. Nor does one of a line that
 * has very few, however seldom that runs. */
static bool is_fixed(const struct product *product, struct index *calls, double rounds) {
    double each = (double)*index_number(calls, shape_key(product)) / 1000 / fmax(rounds, 1);
    return !product->varied_sizes &&
           (calls->map.count == 1 ||
            (rounds > 1 && each > 0.9 && fabs(each - round(each)) * rounds <= 1.01));
}

/* Sizes rise when each token is generated from all before it, and fall in sorted data. */
static void find_drift(struct product_line *line, struct index *calls, double rounds) {
    enum { FEWEST_MOVES = 3, MAJORITY = 4, LEAP_FACTOR = 8 };
    for (size_t size = 0; size < PRODUCT_SIZES; size++) {
        struct index seen = {0};
        uint64_t latest = 0, rises = 0, falls = 0, least_rise = UINT64_MAX, most_rise = 0;
        FOR_EACH (share, line->shares) {
            uint64_t value = share.product->sizes[size];
            if (is_fixed(share.product, calls, rounds) || !index_add(&seen, hash_mix(0, value)))
                continue;
            rises += latest && value > latest, falls += value < latest;
            if (latest && value > latest && !share.product->varied_sizes) {
                least_rise = value - latest < least_rise ? value - latest : least_rise;
                raise_to(&most_rise, value - latest);
            }
            latest = value;
        }
        bool grows = rises >= FEWEST_MOVES && rises >= MAJORITY * falls;
        line->grows |= grows;
        line->restarts |= grows && (falls || most_rise / LEAP_FACTOR > least_rise);
        line->shrinks |= falls >= FEWEST_MOVES && falls >= MAJORITY * rises;
    }
}

/* The calls of one round are taken to vary together, since they share their data. */
static double spread_of_sizes(const struct product_line *line, struct index *calls, double rounds) {
    double count = 0, sum = 0, squares = 0;
    FOR_EACH (share, line->shares) {
        if (is_fixed(share.product, calls, rounds))
            continue;
        const uint64_t *sizes = share.product->sizes;
        double flops = share.product->flops,
               most = 2.0 * (double)sizes[PRODUCT_M] * (double)sizes[PRODUCT_N] *
                      (double)sizes[PRODUCT_K] * (double)sizes[PRODUCT_BATCH];
        count += share.calls, sum += share.calls * flops;
        /* Sizes that share a record are taken to be spread evenly up to the largest. */
        squares +=
            share.calls *
            (flops * flops +
             (share.product->varied_sizes ? fmin(flops * flops, pow(most - flops, 2) / 3) : 0));
    }
    return count ? sqrt(fmax(0, squares / count - pow(sum / count, 2))) * count / rounds : 0;
}

/* `spreads` has that of each call's launches, as a share of their total. */
static double spread_of_calls(const struct product_line *line, const struct index *spreads,
                              double rounds) {
    double calls = 0, spread = 0;
    FOR_EACH (share, line->shares) {
        calls += share.calls;
        spread += share.calls * share.product->flops *
                  *(const double *)index_get(spreads, hash_mix(0, (uintptr_t)share.call));
    }
    return fabs(calls / rounds - round(calls / rounds)) * rounds < 0.01 && calls >= rounds ? 0
                                                                                           : spread;
}

static bool is_odd(const struct product *product) {
    return product->kind.oddities && product_needs_alignment(product, arithmetic_asked(product));
}

/* The odd sizes of a line follow the data if there are many, or if they come only now and then. */
static bool has_fixed_oddity(const struct product *product, struct index *odd_calls, double calls,
                             double rounds, bool has_fixed_shape) {
    enum { FEW_SIZES = 3 };
    odd_sizes sizes = product_odd_sizes(product);
    FOR_EACH (size, sizes) {
        double with_it = (double)*index_number(odd_calls, hash_mix(0, size.value)) / 1000;
        if (size.value && (with_it > 0.99 * calls || (odd_calls->map.count <= FEW_SIZES &&
                                                      rounds > 1 && with_it > 0.99 * rounds)))
            return true;
    }
    return !sizes.count && has_fixed_shape;
}

static void sort_into_classes(struct product_line *line, struct index *calls, double rounds) {
    struct index odd_calls = {0}, sites = {0};
    double all_calls = 0,
           followed_calls = 0; /* The second are of types whose alignment is followed. */
    FOR_EACH (share, line->shares) {
        odd_sizes sizes = is_odd(share.product) ? product_odd_sizes(share.product) : (odd_sizes){0};
        struct index counted = {0};
        FOR_EACH (size, sizes)
            if (index_add(&counted, hash_mix(0, size.value)))
                *index_number(&odd_calls, hash_mix(0, size.value)) +=
                    (uint64_t)llround(1000 * share.calls);
        all_calls += share.calls;
        followed_calls +=
            arithmetic_rank(arithmetic_asked(share.product)) > MATH_FP32 ? share.calls : 0;
    }
    all_calls = 2 * followed_calls >= all_calls ? followed_calls : all_calls;
    FOR_EACH (share, line->shares) {
        const struct product *product = share.product;
        struct product_class *class =
            product_line_class(line, arithmetic_asked(product), is_odd(product));
        double flops = share.calls * product->flops;
        class->calls += share.calls;
        class->flops += flops;
        if (class->is_odd && has_fixed_oddity(product, &odd_calls, all_calls, rounds,
                                              is_fixed(product, calls, rounds)))
            class->fixed_odd_flops += flops;
        if (!class->largest || product->flops > class->largest->flops)
            class->largest = product;
        if (index_add(&sites, hash_mix((uintptr_t) class, (uintptr_t)product->sites.items[0])))
            LIST_ADD(class->sites, product->sites.items[0]);
    }
}

static int in_review_order(const void *left, const void *right) {
    const struct product_line *a = *(struct product_line *const *)left,
                              *b = *(struct product_line *const *)right;
    int order = loop_name_order(&a->place, &b->place);
    order = order ? order : strcmp(a->part, b->part);
    order = order ? order : strcmp(a->caller, b->caller);
    return order ? order : ORDER(product_line_flops(a), product_line_flops(b));
}

product_lines product_lines_of(const struct nest *nest, struct symbolizer *symbolizer) {
    struct builder builder = {.symbolizer = symbolizer};
    struct index spreads = {0};
    double rounds = (double)nest_steady_rounds(nest);
    FOR_EACH (line, nest->lines) {
        for (size_t i = 0; line->measure == COUNT_LAUNCH && i < line->calls.count; i++) {
            double *spread =
                index_put(&spreads, hash_mix(0, (uintptr_t)line->calls.items[i]), NEW(double));
            *spread = (line->spread + (rounds ? (double)line->burst / sqrt(rounds) : 0)) /
                      (double)line->total;
            add_call(&builder, line->calls.items[i]);
        }
    }
    FOR_EACH (line, builder.lines) {
        struct index calls = calls_by_shape(line);
        LIST_SORT(line->shares, first_seen_first);
        sort_into_classes(line, &calls, rounds);
        find_drift(line, &calls, rounds);
        line->spread =
            rounds ? spread_of_sizes(line, &calls, rounds) + spread_of_calls(line, &spreads, rounds)
                   : 0;
    }
    LIST_SORT(builder.lines, in_review_order);
    return builder.lines;
}
