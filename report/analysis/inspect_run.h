/* Inspects the kernels that hold most of a run's GPU time, within a second. */
#pragma once

#include "rules/inspection.h"
#include "timeline/timeline.h"

/* It reads the run's binaries, and starts cuobjdump. */
struct inspection *inspect_run(const struct run *run, struct symbolizer *symbolizer,
                               const struct timelines *timelines);
