/* Asks the driver how many of a launch's blocks fit on a multiprocessor, and what they need. */
#pragma once

#include "record/observation.h"
#include "record/thread.h"

/* For a launch that has just succeeded on the long path. */
struct occupancy occupancy_of(const struct thread *thread, const struct observation *seen);
