#include "analysis/kernels.h"

struct totals {
    kernel_total_list list;
    struct index by_name;
};

static struct kernel_total *total_named(struct totals *totals, const char *name) {
    struct kernel_total *total = index_get(&totals->by_name, hash_text(0, name));
    if (!total) {
        total = index_put(&totals->by_name, hash_text(0, name), NEW(struct kernel_total));
        *total = (struct kernel_total){.name = name, .least_blocks = UINT64_MAX};
        LIST_ADD(totals->list, total);
    }
    return total;
}

static struct kernel_total *add_calls(struct totals *totals, const char *name,
                                      const struct site *site, const struct timeline *timeline) {
    struct kernel_total *total = total_named(totals, name);
    total->launches += site->calls;
    total->total_ns += site->total_ns;
    if (timeline) {
        total->gpu_ns += timeline_site_gpu_ns(timeline, site);
        total->gpu_samples += durations_site_samples(&timeline->schedule.durations, site);
    }
    return total;
}

static void add_shape(struct kernel_total *total, const struct site *site) {
    if (site->amount_min < total->least_blocks)
        total->least_blocks = site->amount_min;
    if (site->amount_max >= total->most_blocks) {
        total->most_blocks = site->amount_max;
        total->shape = site->shape;
    }
}

static uint64_t known_gpu_ns(const struct kernel_total *total) {
    return total->gpu_samples ? total->gpu_ns : 0;
}

static int costliest_first(const void *left, const void *right) {
    const struct kernel_total *a = *(struct kernel_total *const *)left;
    const struct kernel_total *b = *(struct kernel_total *const *)right;
    return known_gpu_ns(a) != known_gpu_ns(b) ? ORDER(known_gpu_ns(b), known_gpu_ns(a))
           : a->launches != b->launches       ? ORDER(b->launches, a->launches)
                                              : strcmp(a->name, b->name);
}

kernel_total_list kernel_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                   const struct timelines *timelines) {
    struct totals totals = {0};
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if (site->api->class == CLASS_LAUNCH)
                add_shape(add_calls(&totals, kernel_name(symbolizer, site), site,
                                    timelines_get(timelines, process)),
                          site);
    LIST_SORT(totals.list, costliest_first);
    return totals.list;
}

const char *other_work_name(const struct site *site) {
    static const char *const copies[] = {"copies", "copies to the device", "copies to the host",
                                         "copies on the device", "copies on the host"};
    return site->api->class == CLASS_GRAPH_LAUNCH   ? "graph launches"
           : api_copies(site->api->class)           ? copies[site->direction]
           : site->api->effect == EFFECT_FILL       ? "fills"
           : site->api->effect == EFFECT_OTHER_WORK ? "host functions and prefetches"
                                                    : NULL;
}

kernel_total_list other_work_totals_of(const struct timelines *timelines) {
    struct totals totals = {0};
    FOR_EACH (timeline, timelines->list)
        FOR_EACH (site, timeline->schedule.process->sites)
            if (other_work_name(site))
                add_calls(&totals, other_work_name(site), site, timeline)->least_blocks = 0;
    LIST_SORT(totals.list, costliest_first);
    return totals.list;
}

kernel_total_list work_totals_in_window(struct symbolizer *symbolizer,
                                        const struct timeline *timeline) {
    struct totals totals = {0};
    struct index by_site = {0};
    FOR_EACH (call, timeline->schedule.process->calls) {
        uint64_t ns = span_overlap_ns(timeline->schedule.placed[call_index].gpu, timeline->window);
        uint64_t key = hash_mix(0, (uintptr_t)call.site);
        struct kernel_total *total = index_get(&by_site, key);
        if (!ns)
            continue;
        if (!total) {
            const char *name = other_work_name(call.site);
            name = name ? name : kernel_name(symbolizer, call.site);
            total = index_put(&by_site, key, total_named(&totals, name));
            total->gpu_samples += durations_site_samples(&timeline->schedule.durations, call.site);
        }
        total->launches++;
        total->gpu_ns += ns;
    }
    LIST_SORT(totals.list, costliest_first);
    return totals.list;
}
