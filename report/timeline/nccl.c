#include "timeline/nccl.h"

#include "base/text.h"
#include "common/files.h"

/* NCCL may be linked into another library, so the name says most: ncclDevKernel_AllReduce_…,
 * ncclSymkDevKernel_… or, before version 2.19, ncclKernel_…. */
static bool is_nccl_name(const char *name) {
    static const char *const prefixes[] = {"ncclDevKernel", "ncclSym", "ncclKernel", NULL};
    return starts_with_any(starts_with(name, "_Z") ? name + strspn(name, "_Z0123456789") : name,
                           prefixes);
}

bool site_launches_nccl(const struct site *site) {
    if (site->api->class != CLASS_LAUNCH)
        return false;
    if (site->kernel && site->kernel->symbol)
        return is_nccl_name(site->kernel->symbol);
    const struct binary *caller =
        site->stack->frames.count ? site->stack->frames.items->binary : NULL;
    return caller && starts_with(path_basename(caller->path), "libnccl");
}

typedef LIST(struct span) span_list;

static int earliest_first(const void *left, const void *right) {
    return ORDER(((const struct span *)left)->start_ns, ((const struct span *)right)->start_ns);
}

static uint64_t covered_ns(span_list spans, const struct steady_steps *without_stalls_of) {
    uint64_t ns = 0, reached_ns = 0;
    LIST_SORT(spans, earliest_first);
    FOR_EACH (span, spans) {
        ns += span_usual_ns(without_stalls_of,
                            span_within(span, (struct span){reached_ns, UINT64_MAX}));
        reached_ns = span.end_ns > reached_ns ? span.end_ns : reached_ns;
    }
    return ns;
}

struct nccl_time nccl_time_of(const struct timeline *timeline) {
    const struct process *process = timeline->schedule.process;
    struct index nccl_sites = {0};
    FOR_EACH (site, process->sites)
        if (site_launches_nccl(site))
            index_add(&nccl_sites, hash_mix(0, (uintptr_t)site));
    if (!nccl_sites.map.count)
        return (struct nccl_time){0};
    span_list nccl[MAX_MODEL_DEVICES] = {0}, other[MAX_MODEL_DEVICES] = {0};
    FOR_EACH (call, process->calls) {
        struct span gpu = span_within(timeline->schedule.placed[call_index].gpu, timeline->window);
        span_list *spans = index_get(&nccl_sites, hash_mix(0, (uintptr_t)call.site)) ? nccl : other;
        if (call_occupies_gpu(&call) && gpu.end_ns > gpu.start_ns)
            LIST_ADD(spans[call_device(&call)], gpu);
    }
    struct nccl_time time = {0};
    FOR_EACH (use, timeline->devices) {
        time.ns += covered_ns(nccl[use.device], &timeline->steps);
        time.alone_ns += use.usual_busy_ns - covered_ns(other[use.device], &timeline->steps);
    }
    return time;
}
