#include "profile/recount.h"

/* A site while its calls are added up. */
struct recount {
    struct site *site;
    struct site whole; /* as it was for the whole run */
    uint64_t last_end_ns;
    bool is_usually_missed;
};

uint64_t site_first_ns(const struct site *site) {
    uint64_t first_ns = UINT64_MAX;
    FOR_EACH (period, site->timeline) /* Each thread's first call is a period without a width. */
        if (!period.width_ns && period.start_ns < first_ns)
            first_ns = period.start_ns;
    return first_ns;
}

static bool has_amounts_in_ring(const struct site *site) {
    return site->api->class == CLASS_LAUNCH ||
           (api_copies(site->api->class) && site->amount_max < UINT32_MAX);
}

/* Of a site that is usually quick, the ring has only the odd slow call. */
static bool is_usually_missed(struct site *site) {
    enum { RING_SLOW_NS = 5000 };
    enum api_class class = site->api->class;
    if (class != CLASS_OTHER && (class != CLASS_ATTRIBUTE || attribute_is_slow(site->attribute)))
        return false;
    distribution_settle(&site->latencies);
    return distribution_quantile(site->latencies, 0.5) < RING_SLOW_NS;
}

/* Of those, only the ones that can explain an idle GPU are kept. */
static bool is_stall(const struct call *call) {
    enum { STALL_NS = 200 * 1000 };
    return call->site->api->class == CLASS_OTHER && call->duration_ns >= STALL_NS;
}

static void clear_totals(struct site *site) {
    site->calls = site->errors = site->captured = site->syncs = site->total_ns = site->max_ns = 0;
    site->latencies = site->gaps = (distribution){0};
    site->shares.count = site->timeline.count = 0;
    site->first_error_ns = 0;
    if (has_amounts_in_ring(site))
        site->amount_sum = site->amount_max = 0, site->amount_min = UINT64_MAX;
}

static void add_to_thread(struct site *site, const struct call *call) {
    for (size_t i = 0; i < site->shares.count; i++) {
        if (site->shares.items[i].table == call->thread) {
            site->shares.items[i].total_ns += call->duration_ns;
            return;
        }
    }
    LIST_ADD(site->shares,
             (struct thread_share){call->thread, call->duration_ns, call->duration_ns});
}

static void add_amount(struct site *site, uint64_t amount) {
    site->amount_sum += amount;
    site->amount_min = amount < site->amount_min ? amount : site->amount_min;
    site->amount_max = amount > site->amount_max ? amount : site->amount_max;
}

static void add_call(struct recount *recount, const struct call *call) {
    struct site *site = recount->site;
    bool has_failed = call->flags & CALL_FAILED;
    if (site->calls++ && site->api->class != CLASS_LAUNCH && site->api->class != CLASS_ATTRIBUTE &&
        call->start_ns >= recount->last_end_ns)
        LIST_ADD(site->gaps, (struct bin){call->start_ns - recount->last_end_ns, 1});
    recount->last_end_ns = call_end_ns(call);
    if (has_failed && !site->errors++)
        site->first_error_ns = call->start_ns;
    site->captured += (call->flags & CALL_CAPTURED) != 0;
    site->syncs += call->kinds >> COUNT_SYNC & 1;
    site->total_ns += call->duration_ns;
    site->max_ns = call->duration_ns > site->max_ns ? call->duration_ns : site->max_ns;
    if (has_amounts_in_ring(&recount->whole)) /* A call that failed has none there. */
        add_amount(site, has_failed ? recount->whole.amount_max : call->subject);
    add_to_thread(site, call);
    LIST_ADD(site->latencies, (struct bin){call->duration_ns, 1});
    LIST_ADD(site->timeline, (struct period){call->start_ns, 0, 1});
}

static uint64_t part_of(uint64_t count, double share) {
    return (uint64_t)((double)count * share + 0.5);
}

static product_list part_of_products(const struct site *site, const struct site *whole) {
    product_list parts = {0};
    double share = site_work_calls(whole)
                       ? (double)site_work_calls(site) / (double)site_work_calls(whole)
                       : (double)site->calls / (double)whole->calls;
    FOR_EACH (product, whole->products) {
        struct product *part = memcpy(NEW(struct product), product, sizeof *product);
        part->direct_calls = part_of(product->direct_calls, share);
        LIST_ADD(parts, part);
    }
    return parts;
}

/* What the ring does not say of a call is taken to be as common as in the whole run. */
static void finish(const struct recount *recount) {
    struct site *site = recount->site;
    const struct site *whole = &recount->whole;
    double share = site->calls < whole->calls ? (double)site->calls / (double)whole->calls : 1;
    uint64_t *const counts[] = {&site->same_arguments, &site->interleaved, &site->behind_work,
                                &site->covered_waits,  &site->recreated,   &site->threads};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        *counts[i] = part_of(*counts[i], share);
    site->threads = site->threads > site->shares.count ? site->threads : site->shares.count;
    if (recount
            ->is_usually_missed) /* Its few stalls must not pass for a call that is always slow. */
        site->same_arguments = 0;
    site->first_error = site->errors ? site->first_error : 0;
    site->products = part_of_products(site, whole);
    if (!has_amounts_in_ring(whole))
        site->amount_sum = part_of(site->amount_sum, share);
    else if (site->api->class == CLASS_LAUNCH && site->amount_max != whole->amount_max)
        memcpy(site->shape.grid, (uint32_t[]){(uint32_t)site->amount_max, 1, 1},
               sizeof site->shape.grid);
}

/* The totals of a site that began after the cut stay as they are. */
static void shift(struct site *site, uint64_t from_ns) {
    for (size_t i = 0; i < site->timeline.count; i++) {
        uint64_t *start_ns = &site->timeline.items[i].start_ns;
        *start_ns = *start_ns > from_ns ? *start_ns - from_ns : 0;
    }
    site->first_error_ns -= site->first_error_ns >= from_ns ? from_ns : 0;
}

void recount_sites(struct process *process, uint64_t from_ns) {
    LIST(struct recount *) recounts = {0};
    struct index by_site = {0};
    FOR_EACH (site, process->sites) {
        site->rounds = NULL;
        if (site_first_ns(site) >= from_ns) {
            shift(site, from_ns);
            continue;
        }
        struct recount *recount = NEW(struct recount);
        *recount = (struct recount){site, *site, .is_usually_missed = is_usually_missed(site)};
        LIST_ADD(recounts, index_put(&by_site, hash_mix(0, (uintptr_t)site), recount));
        clear_totals(site);
    }
    size_t kept = 0;
    FOR_EACH (call, process->calls) {
        struct recount *recount = index_get(&by_site, hash_mix(0, (uintptr_t)call.site));
        if (call.start_ns < from_ns || (recount && recount->is_usually_missed && !is_stall(&call)))
            continue;
        call.start_ns -= from_ns;
        process->calls.items[kept++] = call;
        if (recount)
            add_call(recount, &call);
    }
    process->calls.count = kept;
    FOR_EACH (recount, recounts)
        finish(recount);
    process_drop_idle_sites(process);
}
