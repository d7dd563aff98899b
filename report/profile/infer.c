#include "profile/infer.h"

#include "profile/site_groups.h"

static const uint32_t signature[] = {ATTRIBUTE_CLOCK_RATE, ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
                                     ATTRIBUTE_COMPUTE_MODE, ATTRIBUTE_MEMORY_CLOCK_RATE,
                                     ATTRIBUTE_PRECISION_RATIO};

static bool is_candidate(const struct site *site) {
    const struct binary *caller =
        site->stack->places.count ? site->stack->places.items->binary : NULL;
    return site->api == &api_table[API_cuDeviceGetAttribute] && caller &&
           caller->flags & MODULE_UNSEEN_RUNTIME;
}

/* Equal for the queries that one invocation of one function makes. */
static uint64_t caller_key(const struct site *site, const void *unused) {
    (void)unused;
    uint64_t key = hash_mix(0, (uint32_t)site->device);
    for (size_t i = 1; i < site->stack->places.count; i++) {
        const struct place *place = &site->stack->places.items[i];
        key = hash_mix(key + (uintptr_t)place->binary, place->address + place->python_line);
        key = place->python_file ? hash_text(key, place->python_file) : key;
    }
    return key;
}

static bool has_signature(site_list group) {
    struct index addresses = {0};
    size_t matched = 0;
    FOR_EACH (site, group) {
        for (size_t i = 0; i < COUNT_OF(signature); i++)
            matched |= (size_t)(site->attribute == signature[i]) << i;
        if (!index_add(&addresses, hash_mix(0, site->stack->places.items->address)))
            return false;
    }
    return group.count == COUNT_OF(signature) && matched + 1 == 1U << COUNT_OF(signature);
}

/* The slowest query stands for the five, with its durations scaled up to their sum. */
static void fuse(struct run *run, site_list group) {
    struct site *lead = group.items[0];
    struct api_total *queries = run_api_total(run, lead->api);
    uint64_t total_ns = 0;
    FOR_EACH (site, group) {
        lead = site->total_ns > lead->total_ns ? site : lead;
        total_ns += site->total_ns;
        queries->calls -= site->calls < queries->calls ? site->calls : queries->calls;
    }
    double scale = lead->total_ns ? (double)total_ns / (double)lead->total_ns : 1;
    for (size_t i = 0; i < lead->latencies.count; i++)
        lead->latencies.items[i].ns = (uint64_t)((double)lead->latencies.items[i].ns * scale);
    for (size_t i = 0; i < lead->shares.count; i++)
        lead->shares.items[i].total_ns = (uint64_t)((double)lead->shares.items[i].total_ns * scale);
    lead->max_ns = (uint64_t)((double)lead->max_ns * scale);
    lead->total_ns = total_ns;
    lead->api = &api_table[API_cudaGetDeviceProperties];
    lead->attribute = 0;
    lead->is_inferred = true;
    FOR_EACH (site, group)
        site->calls = site == lead ? site->calls : 0;

    struct api_total *properties = run_api_total(run, lead->api);
    properties->calls += lead->calls;
    properties->inferred_calls += lead->calls;
}

void infer_property_queries(struct run *run, struct process *process) {
    site_list candidates = {0};
    FOR_EACH (site, process->sites)
        if (is_candidate(site))
            LIST_ADD(candidates, site);
    site_groups groups = sites_group(candidates, caller_key, NULL);
    FOR_EACH (group, groups)
        if (has_signature(*group))
            fuse(run, *group);

    size_t kept = 0;
    FOR_EACH (site, process->sites)
        if (site->calls)
            process->sites.items[kept++] = site;
    process->sites.count = kept;
}
