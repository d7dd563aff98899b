/* The walk over a thread's Python frames that every recorded call makes. */
#include "common/hash.h"
#include "python/decode.h"
#include "python/interpreter.h"
#include "python/python.h"
#include "python/versions.h"

/* The length and the first and last eight bytes; all of it would take too long. */
ALWAYS_INLINE uint64_t hash_ends(struct python_array array) {
    size_t size = array.length * array.width;
    uint64_t first, last;
    if (size < sizeof first)
        return hash_bytes(0, array.data, size);
    memcpy(&first, array.data, sizeof first);
    memcpy(&last, array.data + size - sizeof last, sizeof last);
    return hash_mix(first + size, last);
}

/* An address does not identify code: a loop around exec() gets the same ones again and again. */
ALWAYS_INLINE uint64_t hash_contents(const struct python_layout *layout, const char *code) {
    if (!is_code(layout, code))
        return 0;
    const char *file = pointer_at(code, layout->code_file);
    const char *name = pointer_at(code, layout->code_name);
    const char *lines = pointer_at(code, layout->code_lines);
    return hash_sum((uintptr_t)file + hash_ends(python_string(layout, file)),
                    (uintptr_t)name + hash_ends(python_string(layout, name)),
                    (uintptr_t)lines + hash_ends(python_bytes(layout, lines)),
                    (uint32_t)int_at(code, layout->code_first_line));
}

/* A closer look, which only the innermost and the outermost frame get. */
static uint64_t hash_closely(const struct python_layout *layout, const char *code) {
    if (!is_code(layout, code))
        return 0;
    struct python_array file = python_string(layout, pointer_at(code, layout->code_file));
    return hash_bytes(hash_contents(layout, code), file.data, file.length * file.width);
}

/* Unmixed, since the walk multiplies anyway. */
ALWAYS_INLINE uint64_t frame_word(const struct python_layout *layout, const char *frame,
                                  const char *code) {
    uint64_t position = layout->code_instructions
                            ? (uintptr_t)pointer_at(frame, layout->frame_position)
                            : (uint32_t)int_at(frame, layout->frame_position);
    return position + (layout->code_serial ? (uint64_t)int_at(code, layout->code_serial) << 32
                                           : hash_contents(layout, code));
}

ALWAYS_INLINE uint64_t hash_frames(const struct python_layout *layout, const char *thread,
                                   struct python_cache *cache) {
    uint64_t hash = 0;
    size_t depth = 0;
    const char *innermost = NULL, *outermost = NULL;
    for (const char *frame = innermost_frame(layout, thread); frame;
         frame = pointer_at(frame, layout->frame_previous)) {
        cache->recent[depth % PYTHON_RECENT_FRAMES] = frame + layout->frame_previous;
        const char *code = frame_executable(layout, frame);
        if (!frame_is_dummy(layout, frame) && LIKELY(code)) {
            hash = hash_sum(hash_rotate(hash, 29), 0, 0, 0) + frame_word(layout, frame, code);
            innermost = innermost ? innermost : code;
            outermost = code;
        }
        if (UNLIKELY(++depth == PYTHON_MAX_DEPTH))
            break;
    }
    if (innermost && !layout->serial_is_unique)
        hash = hash_mix(hash + hash_closely(layout, innermost), hash_closely(layout, outermost));
    cache->recent_count = depth < PYTHON_RECENT_FRAMES ? depth : PYTHON_RECENT_FRAMES;
    return hash;
}

HOT_CODE uint64_t python_hash_frames(struct python_cache *cache) {
    const char *thread = interpreter_thread();
    if (!thread)
        return 0;
    /* Each of the current versions gets a walk in which the offsets are constants. */
    switch (interpreter.minor) {
    case 11:
        return hash_frames(&python_versions[11], thread, cache);
    case 12:
        return hash_frames(&python_versions[12], thread, cache);
    case 13:
        return hash_frames(&python_versions[13], thread, cache);
    case 14:
        return hash_frames(&python_versions[14], thread, cache);
    case 15:
        return hash_frames(&python_versions[15], thread, cache);
    default:
        return hash_frames(interpreter.layout, thread, cache);
    }
}
