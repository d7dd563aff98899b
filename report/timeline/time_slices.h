/* Tells whether the GPU took turns with another process. A wait for that process's turn lies
 * between a sample's two events, and so looks like the work's own time. */
#pragma once

#include "timeline/samples.h"

enum sharing { SHARING_UNKNOWN, NOT_SHARED, SHARED };

/* If it was shared, the samples that hold a turn get the least time that was seen for their launch.
 */
enum sharing time_slices_remove(const struct process *process, timed_samples samples);
