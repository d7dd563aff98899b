/* Leads from an executable graph to the record of what it holds. */
#pragma once

#include "common/format.h"

/* 0 if that is unknown. It takes no lock, since every graph launch asks. */
record_ref executables_find(uintptr_t handle);

/* A record of 0 forgets the handle. Needs the lock. */
void executables_set(uintptr_t handle, record_ref record);

/* In a forked child. */
void executables_abandon(void);
