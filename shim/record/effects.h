/* Follows what a call has changed: the current context, mappings, and the work on the streams. The
 * call goes into the ring with what was found. */
#pragma once

#include "record/counts.h"
#include "record/timeline.h"

/* For a call that has just been added to this site. */
void effects_follow(struct site_record *site, struct thread *thread, struct observation seen);

/* The same in a few instructions, for the most common call: a launch that succeeded, on the stream
 * of the thread's previous work, outside a capture. False for any other launch. */
ALWAYS_INLINE bool effects_follow_plain_launch(const struct site_record *site,
                                               struct thread *thread,
                                               const struct observation *seen) {
    struct stream *stream = thread->queues.latest_stream;
    uintptr_t handle = streams_handle(seen->api, seen->variant, seen->call);
    if (UNLIKELY(seen->status || !stream || stream->capture ||
                 stream->key != streams_key(handle, thread->contexts.current, thread->serial) ||
                 kernels_event(seen->api, seen->call)))
        return false;
    queues_add_work(&thread->queues, stream, seen);
    thread->copy_has_waited = false;
    counts_add(site, 1U << COUNT_LAUNCH);
    timeline_add(thread, site, seen,
                 (struct call_entry){
                     .subject = timeline_work_subject(seen->api, seen->call, CLASS_LAUNCH),
                     .stream = (uint16_t)(stream - streams),
                     .flags = (uint8_t)(stream->kind << CALL_STREAM_SHIFT | CALL_QUEUES_WORK)});
    return true;
}
