/* Measures the GPU's time for a sample of the calls that queue work.
 *
 * A site's first calls are sampled, and each new shape of its work. Then the samples thin out at
 * random, to one in 256 calls or one in 2 ms of work, and up to four times further in a process
 * that has plenty.
 */
#pragma once

#include "record/event_pairs.h"
#include "record/timeline.h"

/* Before a call of a known site. */
ALWAYS_INLINE bool gpu_time_is_due(struct site_record *site, const struct api *api,
                                   const struct call_frame *call, enum api_class class) {
    if (class != CLASS_LAUNCH && !api_queues_work(api))
        return false;
    uint64_t shape = 1ULL << (hash_sum(timeline_work_subject(api, call, class), 0, 0, 0) >> 58);
    bool is_due = --site->calls_until_sample <= 0 || !(site->sampled_shapes & shape);
    site->sampled_shapes |= shape;
    return is_due;
}

/* Before any other call. */
bool gpu_time_is_first_due(struct thread *thread, const struct api *api);

/* These two go directly around the call. `site` is NULL if it is not known yet. */
struct event_pair *gpu_time_begin(struct site_record *site, const struct api *api,
                                  struct api_variant variant, const struct call_frame *call);
void gpu_time_end(struct event_pair *pair, uint64_t status);

/* Afterwards. `site` is NULL if the call was not recorded. */
void gpu_time_submit(struct event_pair *pair, const struct site_record *site,
                     const struct observation *seen);

/* Moves the samples that are ready into the profile. */
void gpu_time_collect(void);

/* In a forked child. */
void gpu_time_abandon(void);
