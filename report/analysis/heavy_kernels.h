/* The kernels of a run that are worth a look inside. */
#pragma once

#include "analysis/ledger.h"

struct heavy_kernel {
    const struct site *launch; /* the costliest */
    uint64_t launches, gpu_ns; /* Without GPU time, the time is 0. */
    double share;              /* of the GPU's time, or without that of all threads launched */
    double threads;            /* of those launches; 0 if that is unknown */
};

struct heavy_kernels {
    LIST(struct heavy_kernel) list; /* longest first, and none from NVIDIA's libraries */
    double unknown_share; /* of the GPU's time, in graphs whose launches were not captured */
};

struct heavy_kernels heavy_kernels_of(const struct ledger *ledger);
