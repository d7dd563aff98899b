/* Gives each stream of the process a small number, and a place for what is known of it. */
#pragma once

#include <stdatomic.h>

#include "common/hash.h"
#include "record/contexts.h"

struct stream {
    _Atomic uint64_t key;
    _Atomic uint64_t latest_work; /* when that was queued, in ticks */
    _Atomic int32_t device;
    _Atomic uint32_t context; /* its serial */
    _Atomic uint16_t capture; /* the number of the stream that began it; 0 outside one */
    _Atomic uint8_t kind;
    atomic_bool may_be_busy;
} __attribute__((aligned(64)));

/* Number 0 stands for the streams that cannot be told, and for those that found no room. */
extern struct stream streams[MAX_STREAMS];
extern atomic_uint stream_count;

enum { HANDLE_LEGACY = 1, HANDLE_PER_THREAD = 2 };

/* The handle that the driver takes for the call's stream. It is null only if that is unknown. */
ALWAYS_INLINE uintptr_t streams_handle(const struct api *api, struct api_variant variant,
                                       const struct call_frame *call) {
    uintptr_t handle = 0;
    if (UNLIKELY(api->old_stream) && variant.version == VERSION_UNKNOWN)
        return 0;
    if (api->stream == STREAM_IN_STRUCT && call_pointer(call, 1))
        memcpy(&handle, (char *)call_pointer(call, 1) + api->stream_at, sizeof handle);
    else if (api->stream != DEFAULT_STREAM && api->stream != STREAM_IN_STRUCT)
        handle = call_argument(call,
                               api->old_stream && !variant.version ? api->old_stream : api->stream);
    return handle ? handle : variant.is_per_thread ? HANDLE_PER_THREAD : HANDLE_LEGACY;
}

/* Whether a call that acts on the context acts on this stream. A green one is part of its device's
 * primary context. */
static inline bool stream_is_in(const struct stream *stream, struct context context) {
    return stream->device == context.device &&
           (stream->context == context.serial ||
            (!context.serial && stream->context & GREEN_SERIAL));
}

/* The two default streams are another in each context. `thread` tells threads apart. */
static inline uint64_t streams_key(uintptr_t handle, struct context context, uint32_t thread) {
    return hash_mix(handle <= HANDLE_PER_THREAD ? context_key(context) : 0,
                    handle == HANDLE_PER_THREAD ? (uint64_t)thread << 32 | handle : handle);
}

/* The stream that a call names, or else its default one. */
struct stream *streams_of_call(const struct observation *seen, struct context context,
                               uint32_t thread);

/* After a call that has created one. */
void streams_note_new(const struct observation *seen, struct context context);
