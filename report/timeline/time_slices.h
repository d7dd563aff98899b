/* Tells whether the GPU took turns with another process. A wait for that process's turn holds
 * up a sample's first event, or lies between the two and so looks like the work's own time. */
#pragma once

#include "timeline/samples.h"

enum sharing { SHARING_UNKNOWN, NOT_SHARED, SHARED };

/* If it was shared, the samples that hold a turn get the least time that was seen for their launch.
 */
enum sharing time_slices_remove(const struct process *process, timed_samples samples);
