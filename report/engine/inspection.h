/* The device code that the rules about kernels get to look at. */
#pragma once

#include "engine/finding.h"
#include "kernels/device_code.h"

/* A kernel, or a function that kernels call. */
struct inspected_function {
    const struct device_function *function;
    struct image *image; /* of the file that holds it */
    const char *kernel;  /* its own name, or in a run that of the kernel that calls it */

    /* These are known only in a run. */
    const struct site *launch; /* the costliest */
    uint64_t launches, gpu_ns; /* Without GPU time, the time is 0. */
    double gpu_share;
    double threads; /* of all those launches */
    bool is_kept;   /* in the profile, and in no file */
};

struct uninspected {
    const char *module, *reason;
};

struct inspection {
    LIST(struct inspected_function) functions; /* in a run, costliest first */
    string_list files;                         /* empty in a run */
    size_t kernels, kernels_with_ptx;
    size_t unjudged_kernels; /* debug builds, and those that are too large */
    LIST(struct uninspected) blind_spots;
    string_list hints;
};

/* What a finding about a kernel has in place of calls. */
struct kernel_use {
    const char *name;
    size_t instances;
    uint64_t gpu_ns; /* 0 if it is unknown */
    double gpu_share;
};
