/* Adds a finished call to the totals of its site. */
#pragma once

#include "record/thread.h"

struct observation {
    const struct api *api;
    const struct call_frame *call;
    record_ref stack;
    record_ref creator; /* for a destroying call: the site that made the object */
    uint32_t status;    /* 0 unless the call failed */
    uint64_t start, end;
};

void sites_record(struct thread *thread, const struct observation *seen);
