#include "analysis/heavy_kernels.h"

#include <string.h>

#include "base/text.h"
#include "frames/origin.h"

/* Of a mean launch. */
static double threads_of(const struct site *site) {
    const uint32_t *block = site->shape.block;
    return site->api->class == CLASS_LAUNCH && site->errors < site->calls
               ? (double)site->amount_sum / (double)site->calls * block[0] * block[1] * block[2]
               : 0;
}

/* A graph that is timed as a whole has its time shared out by the threads of its kernels. Returns
 * the time of those that have no captured kernel. */
static double share_out_graphs(struct index *guessed_ns, const struct ledger *ledger) {
    double unknown_ns = 0;
    FOR_EACH (charge, ledger->work) {
        if (charge->site->api->class != CLASS_GRAPH_LAUNCH)
            continue;
        const struct graph_contents *graph =
            charge->site->graph ? charge->site->graph : &(struct graph_contents){0};
        double threads = 0, ns = (double)charge->costs[COST_GPU_NS];
        FOR_EACH (node, graph->nodes)
            threads += threads_of(node.site);
        unknown_ns += threads ? 0 : ns;
        FOR_EACH (node, graph->nodes)
            *index_number(guessed_ns, hash_mix(0, (uintptr_t)node.site)) +=
                threads ? (uint64_t)(ns * threads_of(node.site) / threads) : 0;
    }
    return unknown_ns;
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

/* The launches that count are those with a time, if it has any. */
static struct heavy_kernel measured(const struct total *total) {
    struct heavy_kernel kernel = {total->lead->site, .gpu_ns = total->costs[COST_GPU_NS]};
    FOR_EACH (charge, total->charges) {
        const uint64_t *costs = charge->costs;
        bool lacks_graphs = kernel.gpu_ns && !costs[COST_TIMED_IN_GRAPHS];
        uint64_t launches = costs[COST_LAUNCHES] - (lacks_graphs ? costs[COST_IN_GRAPHS] : 0);
        kernel.launches += launches;
        kernel.threads += (double)launches * threads_of(charge->site);
    }
    return kernel;
}

struct heavy_kernels heavy_kernels_of(const struct ledger *ledger) {
    enum { SHARE_DIVISOR = 20, LEAST_NS = 1000 * 1000, LEAST_THREADS = 1 << 24 };
    double all_ns = 0, all_threads = 0;
    FOR_EACH (charge, ledger->work) {
        all_ns += (double)charge->costs[COST_GPU_NS];
        all_threads += (double)charge->costs[COST_LAUNCHES] * threads_of(charge->site);
    }
    struct index guessed_ns = {0};
    double unknown_ns = share_out_graphs(&guessed_ns, ledger), all = all_ns ? all_ns : all_threads;
    struct heavy_kernels heavy = {.unknown_share = all_ns ? unknown_ns / all_ns : 0};
    total_list kernels = totals_of(NULL, ledger->work, KEYS(by_kernel), COST_GPU_NS);
    FOR_EACH (total, kernels) {
        struct heavy_kernel kernel = measured(total);
        double in_graphs_ns = 0;
        FOR_EACH (charge, total->charges)
            in_graphs_ns +=
                (double)*index_number(&guessed_ns, hash_mix(0, (uintptr_t)charge->site));
        double weight = all_ns ? (double)kernel.gpu_ns + in_graphs_ns : kernel.threads;
        if (!total->lead->kernel || !total->lead->site->kernel || weight < all / SHARE_DIVISOR ||
            weight < (all_ns ? LEAST_NS : LEAST_THREADS) ||
            is_nvidias(ledger->symbolizer, kernel.launch))
            continue;
        kernel.share = (kernel.gpu_ns ? (double)kernel.gpu_ns : weight) / all;
        LIST_ADD(heavy.list, kernel);
    }
    return heavy;
}
