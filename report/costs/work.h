/* What a total of calls or of the GPU's work has to say beyond its costs. */
#pragma once

#include "costs/keys.h"

/* Charges each node of a graph for so many launches. */
void account_add_graph(struct account *account, const struct graph_contents *graph,
                       uint64_t launches);

/* The nodes of one launch of the graph, by name and line. Empty for NULL. */
total_list graph_work_of(struct symbolizer *symbolizer, const struct graph_contents *graph);

/* The lines that launched or captured the work: by its GPU time, or if some of that is unknown by
 * its launches. */
total_list work_origins(struct symbolizer *symbolizer, const struct total *work);

/* The line that launched a graph most. */
const struct trace *graph_launch_trace(struct symbolizer *symbolizer, const struct total *graph);

/* The API that took most of a total's time on the host. */
const struct api *total_main_api(const struct total *total);

struct work_shape {
    const struct site *largest; /* NULL unless a call has launched it as a kernel */
    uint64_t least_blocks;
};

struct work_shape work_shape_of(const struct total *work);
