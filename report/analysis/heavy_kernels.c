#include "analysis/heavy_kernels.h"

#include "base/text.h"
#include "frames/origin.h"

struct tally {
    struct heavy_kernel kernel;
    double weight, most_weight;
};

static double weight_of(const struct timelines *timelines, const struct site *site) {
    const struct timeline *timeline = timelines_get(timelines, site->process);
    const uint32_t *block = site->shape.block;
    if (timelines->list.count)
        return timeline ? (double)timeline_site_gpu_ns(timeline, site) : 0;
    return site->api->class == CLASS_LAUNCH && site->errors < site->calls
               ? (double)site->amount_sum * block[0] * block[1] * block[2]
               : 0;
}

/* The names are for the libraries that are linked statically. */
static bool is_nvidias(struct symbolizer *symbolizer, const struct site *launch) {
    static const char *const prefixes[] = {
        "cublas", "cudnn",  "cufft",  "curand",  "cusolver", "cusparse",
        "nccl",   "nvjet_", "volta_", "turing_", "ampere_",  "cutlass::Kernel2<cutlass_",
        NULL};
    FOR_EACH (frame, launch->stack->frames)
        if (frame.binary && !(frame.binary->flags & (MODULE_RUNTIME | MODULE_DRIVER)) &&
            origin_is_nvidia_library(frame.binary))
            return true;
    const char *name = kernel_name(symbolizer, launch);
    return starts_with_any(name, prefixes) || strstr(name, "_xmma_");
}

static int heaviest_first(const void *left, const void *right) {
    return ORDER((*(struct heavy_kernel *const *)right)->share,
                 (*(struct heavy_kernel *const *)left)->share);
}

struct heavy_kernels heavy_kernels_of(const struct run *run, struct symbolizer *symbolizer,
                                      const struct timelines *timelines) {
    enum { SHARE_DIVISOR = 20, LEAST_NS = 1000 * 1000, LEAST_THREADS = 1 << 24 };
    LIST(struct tally *) tallies = {0};
    struct index by_kernel = {0};
    double all = 0, in_graphs = 0;
    site_list sites = run_sites(run);
    FOR_EACH (site, sites) {
        double weight = weight_of(timelines, site);
        all += weight;
        in_graphs += site->api->class == CLASS_GRAPH_LAUNCH ? weight : 0;
        if (!site->kernel || !weight)
            continue;
        uint64_t key = hash_mix(0, (uintptr_t)site->kernel);
        struct tally *tally = index_get(&by_kernel, key);
        if (!tally)
            LIST_ADD(tallies, tally = index_put(&by_kernel, key, NEW(struct tally)));
        tally->weight += weight;
        tally->kernel.launches += site->calls;
        if (weight > tally->most_weight)
            tally->most_weight = weight, tally->kernel.launch = site;
    }
    bool is_timed = timelines->list.count;
    struct heavy_kernels heavy = {.graph_share = all ? in_graphs / all : 0};
    FOR_EACH (tally, tallies) {
        tally->kernel.share = tally->weight / all;
        tally->kernel.gpu_ns = is_timed ? (uint64_t)tally->weight : 0;
        if (tally->weight >= all / SHARE_DIVISOR &&
            tally->weight >= (is_timed ? LEAST_NS : LEAST_THREADS) &&
            !is_nvidias(symbolizer, tally->kernel.launch))
            LIST_ADD(heavy.list, &tally->kernel);
    }
    LIST_SORT(heavy.list, heaviest_first);
    return heavy;
}
