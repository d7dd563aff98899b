/* Opens this process's profile at its first CUDA call: where it goes, and who the process is. */
#pragma once

#include "record/thread.h"

/* Gives the calling thread its tables, opening the profile if need be. NULL on failure. */
struct thread *profile_start_thread(void);

/* Notes that the process has reached its end. Takes no lock. */
void profile_finish(void);
