#include "analysis/throughput.h"

static int most_flops_first(const void *left, const void *right) {
    return ORDER((*(struct matmul_total *const *)right)->flops,
                 (*(struct matmul_total *const *)left)->flops);
}

matmul_totals matmul_totals_of(const struct matmuls *matmuls, struct symbolizer *symbolizer) {
    matmul_totals totals = {0};
    struct index by_key = {0};
    FOR_EACH (matmul, matmuls->list) {
        const struct product *product = matmul->product;
        const struct trace *trace = trace_of(symbolizer, matmul->site->stack);
        uint64_t key = hash_bytes(hash_sum(trace_place_hash(trace), matmul->type,
                                           product->varied_sizes, product->kind.oddities),
                                  product->sizes, sizeof product->sizes);
        struct matmul_total *total = index_get(&by_key, key);
        if (!total) {
            LIST_ADD(totals, total = index_put(&by_key, key, NEW(struct matmul_total)));
            *total = (struct matmul_total){matmul, .trace = trace};
        }
        total->calls += matmul->calls;
        total->timed_calls += matmul->timed_calls;
        total->flops += matmul_flops(matmul);
        total->gpu_ns += matmul->gpu_ns;
    }
    LIST_SORT(totals, most_flops_first);
    return totals;
}

/* Busy time, and what is done in it at the rates of the whole run. */
struct doings {
    double ns, flops, bytes;
    double bound_by_memory_ns, type_ns[MATH_TYPES];
};

static void add_products(struct doings *doings, const struct matmuls *matmuls,
                         const struct charge *charge) {
    matmul_list list = matmuls_at(matmuls, charge->site);
    FOR_EACH (matmul, list) {
        double ns = (double)charge->costs[COST_USUAL_NS] *
                    matmul_share_of_site(matmuls, matmul, charge->site);
        if (!matmul_call_ns(matmul))
            continue;
        doings->ns += ns;
        doings->flops += ns / matmul_call_ns(matmul) * matmul->product->flops;
        doings->bytes += ns / matmul_call_ns(matmul) * product_bytes(matmul->product);
        doings->type_ns[matmul->type] += ns;
        doings->bound_by_memory_ns +=
            product_is_bound_by_memory(matmul->product, matmul->card, matmul->type) ? ns : 0;
    }
}

/* The time of a small copy says nothing of the bus. */
static void add_copies(struct doings *doings, const struct timelines *timelines,
                       const struct charge *charge) {
    const struct site *site = charge->site;
    if (!api_copies(site->api->class) || site->amount_max <= STAGED_COPY_BYTES || site->captured)
        return;
    const struct timeline *timeline = timelines_get(timelines, site->process);
    size_t steps = steps_in_window(&timeline->steps);
    double usual_calls = (double)timeline_site_use(timeline, site).calls_in_window *
                         (steps ? (double)usual_steps(&timeline->steps) / (double)steps : 1);
    doings->ns += usual_calls ? (double)charge->costs[COST_USUAL_NS] : 0;
    doings->bytes += usual_calls ? usual_calls * (double)site->amount_sum / (double)site->calls : 0;
}

struct rate rate_of_busy(const struct matmuls *matmuls, const struct timelines *timelines,
                         const struct total *busy) {
    struct doings products = {0}, copies = {0};
    FOR_EACH (charge, busy->charges) {
        add_products(&products, matmuls, charge);
        add_copies(&copies, timelines, charge);
    }
    double half_ns = (double)busy->costs[COST_USUAL_NS] / 2;
    if (copies.ns > half_ns)
        return (struct rate){.bytes_per_ns = copies.bytes / copies.ns};
    if (products.ns <= half_ns)
        return (struct rate){0};
    enum arithmetic most = 0;
    for (enum arithmetic type = 0; type < MATH_TYPES; type++)
        most = products.type_ns[type] > products.type_ns[most] ? type : most;
    const char *type =
        products.type_ns[most] >= 0.9 * products.ns ? arithmetic_names[most] : "mixed";
    return 2 * products.bound_by_memory_ns > products.ns
               ? (struct rate){0, products.bytes / products.ns, type}
               : (struct rate){products.flops / products.ns, 0, type};
}

struct utilisation utilisation_of(const struct timelines *timelines) {
    double flops = 0, peak_ns = 0, window_ns = 0, steps = 0;
    bool knows_peaks = true;
    FOR_EACH (timeline, timelines->list) {
        FOR_EACH (site, timeline->schedule.process->sites) {
            struct card card = process_card(site->process, site->device);
            product_uses uses = site_work_calls(site) ? site_product_uses(site) : (product_uses){0};
            double part = uses.count ? (double)timeline_site_use(timeline, site).calls_in_window /
                                           (double)site_work_calls(site)
                                     : 0;
            FOR_EACH (use, uses) {
                double done = part * (double)use.calls * use.product->flops,
                       peak = card_flops_per_ns(card, arithmetic_used(use.product, card, ""));
                flops += done;
                peak_ns += peak ? done / peak : 0;
                knows_peaks &= peak > 0;
            }
        }
        size_t in_window = steps_in_window(&timeline->steps);
        window_ns += (double)(timeline->devices.count * timeline_window_ns(timeline));
        steps += (double)(timeline->devices.count * (in_window ? in_window : 1));
    }
    return flops > 0 && window_ns > 0
               ? (struct utilisation){flops / steps, flops / window_ns,
                                      knows_peaks && peak_ns <= window_ns ? peak_ns / window_ns : 0}
               : (struct utilisation){0};
}
