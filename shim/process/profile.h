/* Opens this process's profile at its first CUDA call: where it goes, and who the process is. */
#pragma once

#include <stdatomic.h>

#include "record/thread.h"

/* Gives the calling thread its tables, opening the profile if need be. NULL on failure. */
struct thread *profile_start_thread(void);

/* Whether the process, or the one that it was forked from, has made a CUDA call. */
extern atomic_bool profile_has_calls;

/* Notes that the process has reached its end. Takes no lock. */
void profile_finish(void);
