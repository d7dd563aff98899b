#include "record/tally.h"

#include "record/host_memory.h"

void tally_widen_timeline(struct detail_record *detail, uint64_t time) {
    while (time >> detail->timeline_shift >= TIMELINE_SLOTS) {
        for (size_t i = 0; i < TIMELINE_SLOTS; i++)
            detail->timeline[i] =
                i < TIMELINE_SLOTS / 2 ? detail->timeline[2 * i] + detail->timeline[2 * i + 1] : 0;
        detail->timeline_shift++;
    }
    clock_calibrate(store_header);
}

void tally_host_memory(struct site_record *site, const struct api *api,
                       const struct call_frame *call) {
    if (site->key.direction == ON_DEVICE || site->key.direction == ON_HOST)
        return;
    struct copy ends = copy_of_call(api, call);
    bool from_pageable = ends.from && site->key.direction != TO_HOST &&
                         host_memory_kind(ends.from) == MEMORY_PAGEABLE;
    bool to_pageable =
        ends.to && site->key.direction != TO_DEVICE && host_memory_kind(ends.to) == MEMORY_PAGEABLE;
    site->sampled++;
    site->pageable += from_pageable || to_pageable;
}
