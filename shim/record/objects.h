/* Pairs each destroyed object (memory, handle, plan, module) with the site that created it, and
 * counts the objects that were made although one just like them had been thrown away. */
#pragma once

#include "record/contexts.h"

/* The site that started NVML, for as long as nothing else has started it too; or 0. */
extern _Atomic record_ref objects_nvml_session;

void objects_create(const struct observation *seen, struct context context, record_ref site,
                    uint64_t bytes);

/* Returns the creating site, or 0 for an unknown object. */
record_ref objects_build(const struct observation *seen);

struct destroyed {
    record_ref creator; /* 0 for an unknown object */
    bool is_from_pool;
};

struct destroyed objects_destroy(const struct api *api, const struct call_frame *call);

/* After a call that succeeded: follows mappings, and notes what kind of memory a pool has. */
void objects_follow(const struct observation *seen);

/* Its memory goes with it. */
void objects_end_context(struct context context);

/* In a forked child. */
void objects_abandon_all(void);
