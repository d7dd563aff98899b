#include "rules/facts.h"

#include "base/files.h"

uint64_t site_median_ns(const struct site *site) {
    return distribution_quantile(site->latencies, 0.5);
}

uint64_t site_gap_ns(const struct site *site) {
    return site->gaps.count ? distribution_quantile(site->gaps, 0.5) : UINT64_MAX;
}

bool site_is_copy(const struct site *site) {
    return site->api->class == CLASS_COPY || site->api->class == CLASS_ASYNC_COPY;
}

bool site_is_awaited(const struct site *site) {
    uint64_t syncs = 0;
    FOR_EACH (sync, site->follow_ups)
        syncs += sync->calls;
    return 2 * syncs > site->calls;
}

bool site_is_in_dependency(const struct site *site) {
    return trace_of(site->stack)->site->origin != ORIGIN_USER;
}

uint64_t site_calls_beyond_needed(const struct site *site) {
    /* A table passes to a new thread only when its last one has ended. So many threads to a table
     * means a thread for each task, and then one call for each is a loop like any other. */
    enum { MANY_THREADS = 100, THREADS_PER_TABLE = 8 };
    bool are_short_lived =
        site->threads >= MANY_THREADS && site->threads > THREADS_PER_TABLE * site->shares.count;
    uint64_t needed = are_short_lived ? site->shares.count : site->threads;
    return site->calls > needed ? site->calls - needed : 0;
}

uint64_t site_steady_ns(const struct site *site, uint64_t typical_ns) {
    uint64_t steady_ns = site->total_ns;
    FOR_EACH (share, site->shares) {
        uint64_t excess_ns = share.first_ns > 2 * typical_ns ? share.first_ns - typical_ns : 0;
        steady_ns -= excess_ns < steady_ns ? excess_ns : steady_ns;
    }
    return steady_ns;
}

uint64_t churn_repeats(const struct site *site) {
    return site->recreated;
}

/* Freeing first waits for the GPU. Where work was outstanding, a destruction that takes much
 * longer than the creation is put down to that. */
struct cost churn_cost(const struct site *site, uint64_t typical_ns) {
    struct cost cost = {site_steady_ns(site, typical_ns), false};
    uint64_t making_ns = typical_ns;
    FOR_EACH (next, site->follow_ups)
        making_ns += next->api->class == CLASS_BUILD ? site_median_ns(next) : 0;
    FOR_EACH (next, site->follow_ups) {
        uint64_t own_ns = site_steady_ns(next, site_median_ns(next));
        if (next->api->class == CLASS_DESTROY && 2 * next->behind_work > next->calls &&
            own_ns > 2 * making_ns * next->calls) {
            own_ns = making_ns * next->calls;
            cost.hides_waiting = true;
        }
        cost.ns += own_ns;
    }
    return cost;
}

void churn_describe(struct finding *finding, const char *object) {
    const struct site *destroyer = NULL;
    FOR_EACH (site, finding->sites)
        FOR_EACH (next, site->follow_ups)
            if (next->api->class == CLASS_DESTROY && (!destroyer || next->calls > destroyer->calls))
                destroyer = next;
    const char *sizes = phrase_sizes(finding);
    finding->headline =
        arena_format("%s, %s %s%s", phrase_ran(finding), sizes ? "each time for" : "making a new",
                     sizes ? sizes : object, sizes ? "" : " each time");
    if (!destroyer) {
        finding->evidence = "none was ever destroyed, and the GPU was given work in between";
        return;
    }
    const struct trace *trace = trace_of(destroyer->stack);
    const struct frame *at = trace->user ? trace->user : trace->site;
    finding->evidence =
        arena_format("the %s is given up again by %s%s, median %s", object, destroyer->api->name,
                     at->line ? arena_format(" at %s:%u", path_basename(at->file), at->line) : "",
                     text_duration(site_median_ns(destroyer)));
}

bool attribute_is_slow(uint32_t attribute) {
    return attribute == ATTRIBUTE_CLOCK_RATE || attribute == ATTRIBUTE_MEMORY_CLOCK_RATE ||
           attribute == ATTRIBUTE_KERNEL_EXEC_TIMEOUT || attribute == ATTRIBUTE_PRECISION_RATIO;
}

/* The driver spells "MemoryClockRate" as "MEMORY_CLOCK_RATE". That holds for the slow ones. */
static const char *in_driver_style(const char *name) {
    char *styled = arena_allocate(2 * strlen(name) + 1), *end = styled;
    for (const char *c = name; *c; c++) {
        if (c > name && *c >= 'A' && *c <= 'Z')
            *end++ = '_';
        *end++ = (char)(*c >= 'a' ? *c - 'a' + 'A' : *c);
    }
    return styled;
}

const char *attribute_name(const struct api *api, uint32_t attribute) {
    static const char *const names[] = {
#define ATTRIBUTE(number, name) [number] = #name,
#include "api/attributes.def"
#undef ATTRIBUTE
    };
    if (attribute >= COUNT_OF(names) || !names[attribute])
        return arena_format("attribute %u", attribute);
    const char *name = arena_format("cudaDevAttr%s", names[attribute]);
    return api->layer == LAYER_DRIVER && attribute_is_slow(attribute)
               ? arena_format("CU_DEVICE_ATTRIBUTE_%s (%s)", in_driver_style(names[attribute]),
                              name)
               : name;
}

enum framework finding_framework(const struct finding *finding) {
    static const char *const torch[] = {"libtorch", "libc10", "torch.", NULL};
    static const char *const cupy[] = {"/cupy/", "/cupy_backends/", "cupy.", NULL};
    static const char *const jax[] = {"/jaxlib/", "/jax_plugins/", "jax.", NULL};
    FOR_EACH (frame, finding->trace->frames) {
        if (frame.origin == ORIGIN_USER)
            break;
        if (frame.function && starts_with(frame.function, "thrust::"))
            return THRUST;
        if (contains_any(frame.module, torch))
            return PYTORCH;
        if (contains_any(frame.module, cupy))
            return CUPY;
        if (contains_any(frame.module, jax))
            return JAX;
    }
    return NO_FRAMEWORK;
}

const char *phrase_ran(const struct finding *finding) {
    return arena_format("%s%s ran %s", finding->api->name,
                        finding->sites.items[0]->is_inferred ? " (inferred)" : "",
                        text_amount(finding->calls, "time"));
}

const char *phrase_devices(const struct finding *finding) {
    struct index devices = {0};
    FOR_EACH (site, finding->sites)
        index_add(&devices, hash_mix(0, (uint32_t)site->device));
    return devices.map.count == 1 ? arena_format("for device %d", finding->sites.items[0]->device)
                                  : arena_format("for %u devices", devices.map.count);
}

const char *phrase_sizes(const struct finding *finding) {
    uint64_t least = UINT64_MAX, most = 0;
    FOR_EACH (site, finding->sites) {
        if (site->api->bytes) {
            least = site->amount_min < least ? site->amount_min : least;
            most = site->amount_max > most ? site->amount_max : most;
        }
    }
    return least > most    ? NULL
           : least == most ? text_bytes(most)
                           : arena_format("%s to %s", text_bytes(least), text_bytes(most));
}
