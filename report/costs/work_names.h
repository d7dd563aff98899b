/* What the work that a call gives the GPU is called. */
#pragma once

#include "frames/trace.h"

struct work_name {
    const char *one, *many; /* The first is NULL where only the API can say. */
};

/* Such as "fill" and "fills". NULL for a kernel's launch, and for a call that gives no work. */
const struct work_name *other_work_name(const struct site *site);

/* In a table: the kernel's name, or else the plural. A graph's node may have a kernel of its own.
 */
const char *work_name(struct symbolizer *symbolizer, const struct site *site,
                      const struct kernel *kernel);

/* The same in short. It keeps what tells a kernel from those that have been named so far. */
const char *work_brief_name(struct symbolizer *symbolizer, const struct site *site,
                            const struct kernel *kernel);
