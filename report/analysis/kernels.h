/* The launches of a run, summed by the name of their kernel. */
#pragma once

#include "timeline/timeline.h"

/* What one site, or one node of a graph, has added to a total. */
struct work_source {
    const struct stack *stack;
    uint64_t launches, gpu_ns;
};

struct kernel_total {
    const char *name;
    uint64_t launches;  /* A captured call is none, but each launch of its graph is one. */
    uint64_t in_graphs; /* those among them, which have no time of their own */
    uint64_t total_ns;  /* on the host */
    uint64_t least_blocks, most_blocks;
    bool has_shape;               /* Only a kernel's launch call tells it. */
    struct launch_shape shape;    /* of the largest launch */
    uint64_t gpu_ns, gpu_samples; /* Without samples, the time is unknown. */
    LIST(struct work_source) sources;
};

typedef LIST(struct kernel_total *) kernel_total_list;

/* By GPU time, or without that most launched first. */
kernel_total_list kernel_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                   const struct timelines *timelines);

/* As for kernels, the copies, fills and graph launches, of the processes that have GPU time. */
kernel_total_list other_work_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                       const struct timelines *timelines);

/* Both kinds together, but only the work within the timeline's window. */
kernel_total_list work_totals_in_window(struct symbolizer *symbolizer,
                                        const struct timeline *timeline);

/* The line with most of a total's GPU time. If some of that is unknown, with most launches. */
struct work_origin {
    const struct trace *trace; /* may be NULL */
    size_t other_lines;
};

/* This resolves the stack of each source, so it is left until a total is shown. */
struct work_origin work_origin_of(struct symbolizer *symbolizer, const struct kernel_total *total);
