/* Has CUPTI time all work, if the user asks for that. CUPTI numbers each call that gives work, on
 * the calling thread, and later hands over the times under those numbers. */
#pragma once

#include "common/api.h"

/* Around a call from a stack that is new, without the lock and outside the thread's tables. */
void exact_time_before(const struct api *api);
void exact_time_after(const struct api *api);

/* Moves the times that are ready into the profile. */
void exact_time_flush(void);

/* Moves all of them, as the process ends. It is safe in a signal handler, and waits only briefly.
 */
void exact_time_finish(void);

/* In a forked child. */
void exact_time_abandon(void);
