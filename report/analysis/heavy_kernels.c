#include "analysis/heavy_kernels.h"

#include <string.h>

#include "base/text.h"
#include "frames/origin.h"

/* Its GPU time, or without that the threads that it launched. */
static double weight_of(const struct charge *charge, bool is_timed) {
    const struct site *site = charge->site;
    const uint32_t *block = site->shape.block;
    return is_timed ? (double)charge->costs[COST_GPU_NS]
           : site->api->class == CLASS_LAUNCH && site->errors < site->calls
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

struct heavy_kernels heavy_kernels_of(const struct ledger *ledger) {
    enum { SHARE_DIVISOR = 20, LEAST_NS = 1000 * 1000, LEAST_THREADS = 1 << 24 };
    bool is_timed = false;
    double all = 0;
    FOR_EACH (charge, ledger->work)
        is_timed |= charge->costs[COST_GPU_NS] > 0;
    FOR_EACH (charge, ledger->work)
        all += weight_of(charge, is_timed);
    struct heavy_kernels heavy = {0};
    FOR_EACH (charge, ledger->work)
        heavy.graph_share += is_timed && charge->site->api->class == CLASS_GRAPH_LAUNCH
                                 ? weight_of(charge, is_timed) / all
                                 : 0;
    total_list kernels = totals_of(NULL, ledger->work, KEYS(by_kernel), COST_GPU_NS);
    FOR_EACH (total, kernels) {
        double weight = 0;
        FOR_EACH (charge, total->charges)
            weight += weight_of(charge, is_timed);
        if (total->lead->kernel && total->lead->site->kernel && weight >= all / SHARE_DIVISOR &&
            weight >= (is_timed ? LEAST_NS : LEAST_THREADS) &&
            !is_nvidias(ledger->symbolizer, total->lead->site))
            LIST_ADD(heavy.list, (struct heavy_kernel){total->lead->site,
                                                       total->costs[COST_LAUNCHES] -
                                                           total_untimed_launches(total),
                                                       total->costs[COST_GPU_NS], weight / all});
    }
    return heavy;
}
