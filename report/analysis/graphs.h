/* The graphs that a run launched, and the lines that put work into them. */
#pragma once

#include "timeline/timeline.h"

/* The nodes with one name that one line put into a graph. */
struct graph_work {
    const char *name;
    const struct trace *trace;
    bool is_kernel;
    uint64_t nodes, runs; /* Each node runs once in each launch. It has no time of its own. */
    size_t order;
};

/* Graphs that the same calls have filled count as one, in whichever process. */
struct graph_total {
    const struct trace *trace; /* of the line that launched it most */
    uint64_t key, launches;
    uint64_t gpu_ns, gpu_samples; /* of the whole graph. Without samples, the time is unknown. */
    bool is_known, is_inexact;
    LIST(struct graph_work *) work; /* most runs first, and then as it was captured */
};

typedef LIST(struct graph_total *) graph_total_list;

/* By GPU time, or without that most launched first. */
graph_total_list graph_totals_of(struct symbolizer *symbolizer, const struct run *run,
                                 const struct timelines *timelines);

/* The one that a site launches. NULL if it launches none, or none that is known. */
const struct graph_total *graph_total_at(graph_total_list totals, const struct site *site);
