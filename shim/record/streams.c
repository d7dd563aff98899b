#include "record/streams.h"

#include "base/lock.h"

enum { FLAG_NON_BLOCKING = 1 };
enum { INDEX_SLOTS = 2 * MAX_STREAMS };

struct stream streams[MAX_STREAMS];
atomic_uint stream_count = 1;

/* Only ever added to, so it is read without the lock. Handles are addresses, which get reused. */
static _Atomic uint16_t numbers[INDEX_SLOTS];

static _Atomic uint16_t *probe(uint64_t key) {
    for (size_t at = key % INDEX_SLOTS;; at = (at + 1) % INDEX_SLOTS) {
        uint16_t number = numbers[at];
        if (!number || streams[number].key == key)
            return &numbers[at];
    }
}

static struct stream *find_or_add(uint64_t key, struct context context, enum stream_kind kind) {
    struct stream *stream = &streams[*probe(key)];
    if (LIKELY(stream->key == key) || stream_count == MAX_STREAMS)
        return stream->key == key ? stream : streams;
    lock_acquire();
    _Atomic uint16_t *number = probe(key);
    if (!*number && stream_count < MAX_STREAMS) {
        stream = &streams[stream_count];
        stream->key = key;
        stream->device = context.device;
        stream->context = context.serial;
        stream->kind = (uint8_t)kind;
        *number = (uint16_t)stream_count++;
    }
    stream = &streams[*number];
    lock_release();
    return stream;
}

struct stream *streams_of_call(const struct observation *seen, struct context context,
                               uint32_t thread) {
    uintptr_t handle = streams_handle(seen->api, seen->variant, seen->call);
    if (!handle)
        return streams;
    return find_or_add(streams_key(handle, context, thread), context,
                       handle == HANDLE_LEGACY       ? STREAM_LEGACY
                       : handle == HANDLE_PER_THREAD ? STREAM_BLOCKING
                                                     : STREAM_NON_BLOCKING);
}

void streams_note_new(const struct observation *seen, struct context context) {
    context = contexts_of_call(seen, context);
    uint64_t flags = seen->api->flags ? call_argument(seen->call, seen->api->flags) : 0;
    enum stream_kind kind = flags & FLAG_NON_BLOCKING ? STREAM_NON_BLOCKING : STREAM_BLOCKING;
    uintptr_t handle = *(const uintptr_t *)call_pointer(seen->call, 1);
    struct stream *stream = find_or_add(hash_mix(0, handle), context, kind);
    if (stream != streams) {
        stream->device = context.device;
        stream->context = context.serial;
        stream->kind = (uint8_t)kind;
        stream->capture = 0;
    }
}
