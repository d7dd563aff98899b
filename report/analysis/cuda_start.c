#include "analysis/cuda_start.h"

#include "base/text.h"

/* No call that merely does its own job this early in a process takes so long. */
enum { LEAST_START_NS = 10 * 1000 * 1000 };

struct first_call {
    const struct site *site;
    uint64_t start_ns, ns;
    size_t order;
};

static struct first_call first_call_of(const struct site *site, size_t order) {
    struct first_call first = {site, site->timeline.count ? UINT64_MAX : 0, 0, order};
    FOR_EACH (period, site->timeline) /* Each thread's first call is a period without a width. */
        if (!period.width_ns && period.start_ns < first.start_ns)
            first.start_ns = period.start_ns;
    FOR_EACH (share, site->shares)
        first.ns = share.first_ns > first.ns ? share.first_ns : first.ns;
    return first;
}

static int earliest_first(const void *left, const void *right) {
    const struct first_call *a = left, *b = right;
    return a->start_ns != b->start_ns ? ORDER(a->start_ns, b->start_ns) : ORDER(a->order, b->order);
}

static bool stands_out(struct first_call first) {
    const struct site *site = first.site;
    uint64_t usual_ns = site->calls > 2 ? distribution_quantile(site->latencies, 0.5) : 0;
    return first.ns >= LEAST_START_NS && first.ns / 2 > usual_ns;
}

static bool needs_no_context(const struct api *api) {
    static const char *const names[] = {"cuInit", "cudaGetDeviceCount", NULL};
    return api->class == CLASS_PROPERTIES || api->class == CLASS_ATTRIBUTE ||
           equals_any(api->name, names);
}

static bool needs_a_context(const struct api *api) {
    return api_queues_work(api) || api->class == CLASS_SYNC || api->class == CLASS_CREATE ||
           api->class == CLASS_DESTROY;
}

static void add_starts(starting_call_list *starts, const struct process *process) {
    LIST(struct first_call) firsts = {0};
    /* What a library or a compiler spends on starting CUDA cannot be told from its own work. */
    FOR_EACH (site, process->sites)
        if (site->errors < site->calls && site->api->layer != LAYER_LIBRARY &&
            !site->api->compiles && site->api->object != MODULE)
            LIST_ADD(firsts, first_call_of(site, site_index));
    LIST_SORT(firsts, earliest_first);

    bool has_driver = false;
    struct index started_devices = {0};
    FOR_EACH (first, firsts) {
        const struct site *site = first.site;
        bool is_slow = stands_out(first), is_first = false;
        if (needs_no_context(site->api))
            is_first = !has_driver;
        else if (is_slow || needs_a_context(site->api))
            is_first = index_add(&started_devices,
                                 hash_mix(1, site->device > 0 ? (uint64_t)site->device : 0));
        has_driver |= is_slow || started_devices.map.count;
        if (is_first && is_slow)
            LIST_ADD(*starts, (struct starting_call){site, first.ns});
    }
}

starting_call_list cuda_starting_calls(const struct run *run) {
    starting_call_list starts = {0};
    FOR_EACH (process, run->processes)
        if (!process->skipped_ns)
            add_starts(&starts, process);
    return starts;
}

static void move_call(struct api_total *from, struct api_total *to, uint64_t ns) {
    distribution rest = {0};
    FOR_EACH (bin, from->latencies)
        if (bin.count > (bin.ns == ns))
            LIST_ADD(rest, (struct bin){bin.ns, bin.count - (bin.ns == ns)});
    from->latencies = rest;
    from->calls--;
    from->timed_calls--;
    from->total_ns -= ns < from->total_ns ? ns : from->total_ns;
    if (from->max_ns <= ns)
        from->max_ns = rest.count ? rest.items[rest.count - 1].ns : 0;

    LIST_ADD(to->latencies, (struct bin){ns, 1});
    to->calls++;
    to->timed_calls++;
    to->total_ns += ns;
    to->max_ns = ns > to->max_ns ? ns : to->max_ns;
}

static int costliest_first(const void *left, const void *right) {
    const struct api_total *a = *(struct api_total *const *)left;
    const struct api_total *b = *(struct api_total *const *)right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns)
                                      : strcmp(a->api->name, b->api->name);
}

api_total_list apis_with_start_apart(const struct run *run, starting_call_list starts) {
    static const struct api starting = {.name = "(starting CUDA)"};
    struct api_total *start_row = NEW(struct api_total);
    start_row->api = &starting;
    api_total_list rows = {0};
    FOR_EACH (total, run->apis) {
        struct api_total *row = NEW(struct api_total);
        *row = *total;
        FOR_EACH (start, starts)
            if (strcmp(start.site->api->name, row->api->name) == 0)
                move_call(row, start_row, start.ns);
        if (row->calls)
            LIST_ADD(rows, row);
    }
    distribution_settle(&start_row->latencies);
    if (start_row->calls)
        LIST_ADD(rows, start_row);
    LIST_SORT(rows, costliest_first);
    return rows;
}
