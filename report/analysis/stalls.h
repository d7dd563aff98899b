/* The usual step's time, and the rare steps that took far longer. Neither needs GPU time. */
#pragma once

#include "steps/run_steps.h"
#include "timeline/timeline.h"

/* By cause and line, largest first. COST_STRETCHES counts them, and COST_HOST_NS is what they took
 * beyond the usual step. The cause is what the host did for longer than usual; IDLE_SYNC stands for
 * waiting on the GPU, and its site is that of the work if that is known. */
total_list stalls_of(const struct run_steps *all, const struct timelines *timelines,
                     struct symbolizer *symbolizer);

/* The median. Where the host never waits in a step, its own time is only that of queueing the work.
 */
uint64_t usual_step_ns(const struct run_steps *steps, const struct timelines *timelines);
