/* Memory that is backed by a temporary file, and so can leave the process without being lost. The
 * rings of a large job would not fit in memory together. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* From now on, up to `most_bytes` can be had. */
void spill_begin(size_t most_bytes);

/* Zeroed. NULL before the spill has begun, and if there is no room for it. */
void *spill_allocate(size_t bytes);

/* Gives back `memory` and all that was allocated since. False if it is not the spill's. */
bool spill_release(void *memory);

/* All stays valid, and comes back when it is touched. */
void spill_page_out(void);
