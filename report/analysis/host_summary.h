/* Where the threads that feed the GPU were between their CUDA calls, in the steady state of a run.
 */
#pragma once

#include "analysis/coverage.h"
#include "timeline/timeline.h"

struct host_summary {
    bool is_sampled;
    uint64_t samples;
    uint64_t ns;       /* with what no sample stands for */
    charge_list lines; /* With GPU time, they hold only what left a GPU idle. */
    site_list sites;   /* all that were sampled, outside the steady state too */
};

struct host_summary host_summary_of(const struct timelines *timelines);

/* What the system has refused. */
void coverage_add_host(struct coverage *coverage, const struct run *run);
