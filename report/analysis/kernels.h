/* The launches of a run, summed by the name of their kernel. */
#pragma once

#include "timeline/timeline.h"

struct kernel_total {
    const char *name;
    uint64_t launches, total_ns; /* on the host */
    uint64_t least_blocks, most_blocks;
    struct launch_shape shape;    /* of the largest launch */
    uint64_t gpu_ns, gpu_samples; /* Without samples, the time is unknown. */
};

typedef LIST(struct kernel_total *) kernel_total_list;

/* By GPU time, or without that most launched first. */
kernel_total_list kernel_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                   const struct timelines *timelines);

/* Such as "fills". NULL for a kernel's launch, and for a call that gives the GPU nothing to do. */
const char *other_work_name(const struct site *site);

/* As for kernels, the copies, fills and graph launches, of the processes that have GPU time. */
kernel_total_list other_work_totals_of(const struct timelines *timelines);

/* Both kinds together, but only the work within the timeline's window. */
kernel_total_list work_totals_in_window(struct symbolizer *symbolizer,
                                        const struct timeline *timeline);
