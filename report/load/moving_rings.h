/* Copying a profile takes time, in which its process goes on writing. So the copy's latest calls
 * have holes among them, and some chunks are used again halfway through being copied. A copy from
 * before and one from afterwards show which entries those are. */
#pragma once

#include "load/since.h"

/* The ticks by which every call in the ring had begun. */
uint64_t rings_reach(const struct profile_bytes *profile);

/* Removes the calls that began after `reach`, and the chunks that `later` has used again. */
void rings_settle(struct profile_bytes *profile, uint64_t reach, const struct profile_bytes *later);
