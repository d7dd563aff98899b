/* Sampled stacks differ endlessly, so their share of the profile is rationed. */
#pragma once

#include "common/format.h"

/* Whether a record of that size may be added now, which then counts as done. Needs the lock. */
bool allowance_covers(size_t bytes);

/* As store_unique(), but it takes the lock, and only for a new record. 0 beyond the allowance. */
record_ref allowance_store(enum record_tag tag, const void *content, size_t size);

/* In a forked child. */
void allowance_abandon(void);
