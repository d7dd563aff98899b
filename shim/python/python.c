#include "python/python.h"

#include <limits.h>

#include "base/hash.h"
#include "base/lock.h"
#include "python/decode.h"
#include "record/store.h"
#include "stack/unwind.h"

enum { MAX_KNOWN_STACKS = 1 << 18, CODE_TAG_BITS = 3 };

atomic_bool python_is_attached;

static struct {
    const struct module *module;
    const struct python_layout *layout;
    const char *(*thread_state)(void); /* reads a thread-specific key */
    int (*is_finalizing)(void);        /* reads a flag */
    const void *code_type;
    uintptr_t evaluation_start, evaluation_size;
} python;

void python_attach(struct module *module) {
    const struct dynamic *dynamic = &module->dynamic;
    const char *(*version)(void) = dynamic_address(dynamic, "Py_GetVersion", NULL);
    const struct python_layout *layout = version ? python_layout_for(version()) : NULL;
    /* Free-threaded and reference-tracing builds have larger object headers. */
    bool is_unusual = dynamic_symbol(dynamic, "_Py_DecRefShared", NULL) ||
                      dynamic_symbol(dynamic, "PyModule_Create2TraceRefs", NULL);
    if (python_is_attached) {
        module_mark(module, layout == python.layout && !is_unusual ? 0 : MODULE_UNKNOWN_PYTHON);
        return;
    }
    python.module = module;
    python.layout = layout;
    python.thread_state = dynamic_address(dynamic, "PyGILState_GetThisThreadState", NULL);
    python.is_finalizing = dynamic_address(dynamic, "Py_IsFinalizing", NULL);
    if (!python.is_finalizing)
        python.is_finalizing = dynamic_address(dynamic, "_Py_IsFinalizing", NULL);
    python.code_type = dynamic_address(dynamic, "PyCode_Type", NULL);
    const Elf64_Sym *evaluation = dynamic_symbol(dynamic, "_PyEval_EvalFrameDefault", NULL);
    python.evaluation_start = module->bias + evaluation->st_value;
    python.evaluation_size = evaluation->st_size;
    python_is_attached =
        layout && !is_unusual && python.thread_state && python.is_finalizing && python.code_type;
    if (!python_is_attached)
        module_mark(module, MODULE_UNKNOWN_PYTHON);
}

void python_forget(const struct module *module) {
    if (module == python.module)
        python_is_attached = false;
}

static inline const char *pointer_at(const char *object, size_t offset) {
    return *(const char *const *)(object + offset);
}

static inline int int_at(const char *object, size_t offset) {
    return *(const int *)(object + offset);
}

static inline const char *innermost_frame(const struct python_layout *layout, const char *thread) {
    if (!layout->frame_is_in_cframe)
        return pointer_at(thread, layout->thread_frame);
    const char *cframe = pointer_at(thread, layout->thread_cframe);
    return cframe ? pointer_at(cframe, layout->cframe_frame) : NULL;
}

static inline bool is_dummy(const struct python_layout *layout, const char *frame) {
    return layout->link == LINK_BY_ENTRY_FRAME &&
           frame[layout->frame_entry_mark] >= PYTHON_FIRST_ENTRY_OWNER;
}

/* NULL for a frame that runs no Python code. */
static inline const char *code_of(const struct python_layout *layout, const char *frame) {
    if (is_dummy(layout, frame))
        return NULL;
    const char *code = (const char *)((uintptr_t)pointer_at(frame, layout->frame_code) &
                                      ~(uintptr_t)CODE_TAG_BITS);
    return code && pointer_at(code, PYTHON_OBJECT_TYPE) == python.code_type ? code : NULL;
}

/* In bytes from the first instruction. */
static inline long position_of(const struct python_layout *layout, const char *frame,
                               const char *code) {
    if (layout->code_instructions)
        return pointer_at(frame, layout->frame_position) - (code + layout->code_instructions);
    return int_at(frame, layout->frame_position) * (layout->lines == LINES_RANGES ? 2L : 1L);
}

/* A code object's address may be reused, so what the object points to goes into the hash too. */
static uint64_t hash_frames(const struct python_layout *layout, const char *frame) {
    uint64_t hash = 0;
    for (unsigned depth = 0; frame && depth < 2 * PROFILE_MAX_FRAMES; depth++) {
        const char *code = code_of(layout, frame);
        if (code) {
            uint64_t place = (uint64_t)position_of(layout, frame, code) << 32 |
                             (uint32_t)int_at(code, layout->code_first_line);
            uint64_t names = hash_mix((uintptr_t)pointer_at(code, layout->code_file),
                                      (uintptr_t)pointer_at(code, layout->code_name));
            hash = (hash << 7 | hash >> 57) * 5 +
                   hash_mix(names + (uintptr_t)pointer_at(code, layout->code_lines), place);
        }
        frame = pointer_at(frame, layout->frame_previous);
    }
    return hash;
}

static record_ref record_text(const char *object) {
    static char text[PATH_MAX];
    python_decode_string(python.layout, object, text, sizeof text);
    return store_string(text);
}

static struct python_frame describe(const char *code, long position) {
    const struct python_layout *layout = python.layout;
    const char *table = pointer_at(code, layout->code_lines);
    int line = python_decode_line(layout->lines, (const uint8_t *)table + PYTHON_BYTES_DATA,
                                  (size_t)pointer_at(table, PYTHON_OBJECT_LENGTH),
                                  int_at(code, layout->code_first_line), position);
    return (struct python_frame){.file = record_text(pointer_at(code, layout->code_file)),
                                 .function = record_text(pointer_at(code, layout->code_name)),
                                 .line = line > 0 ? (uint32_t)line : 0};
}

/* The native frame, from `index` outwards, that holds `anchor`; without one, the next that is in
 * the evaluation loop's code. */
static uint32_t find_evaluation(const struct unwind *native, uint32_t index, const char *anchor) {
    for (; index + 1 < native->frame_count; index++)
        if (anchor ? (uintptr_t)anchor < native->frames[index + 1].stack_pointer
                   : native->frames[index].return_address - python.evaluation_start <
                         python.evaluation_size)
            return index;
    return native->frame_count;
}

static void collect_frames(struct python_stack_record *record, const char *thread,
                           const struct unwind *native) {
    const struct python_layout *layout = python.layout;
    bool has_cframes = layout->link == LINK_BY_CFRAME || layout->link == LINK_BY_ENTRY_FLAG;
    const char *cframe = has_cframes ? pointer_at(thread, layout->thread_cframe) : NULL;
    uint32_t placed = 0, next_native = 0;
    for (const char *frame = innermost_frame(layout, thread);
         frame && record->count < PROFILE_MAX_FRAMES;
         frame = pointer_at(frame, layout->frame_previous)) {
        const char *code = code_of(layout, frame);
        long position = code ? position_of(layout, frame, code) : 0;
        /* Python's own tracebacks also skip a frame that has not reached its first line. */
        if (code && (!layout->code_first_traceable ||
                     position >= 2L * int_at(code, layout->code_first_traceable))) {
            record->frames[record->count] = describe(code, position);
            record->frames[record->count++].native_index = native->frame_count;
        }

        bool ends_loop = layout->link == LINK_BY_ENTRY_FRAME  ? is_dummy(layout, frame)
                         : layout->link == LINK_BY_ENTRY_FLAG ? frame[layout->frame_entry_mark]
                                                              : true;
        if (!ends_loop)
            continue;
        uint32_t index = find_evaluation(native, next_native,
                                         layout->link == LINK_BY_ENTRY_FRAME ? frame : cframe);
        while (placed < record->count)
            record->frames[placed++].native_index = index;
        next_native = index < native->frame_count ? index + 1 : index;
        cframe = cframe ? pointer_at(cframe, layout->cframe_previous) : NULL;
    }
}

static record_ref record_stack(const char *thread, const struct call_frame *call,
                               record_ref native) {
    static union {
        struct python_stack_record record;
        char room[sizeof(struct python_stack_record) +
                  PROFILE_MAX_FRAMES * sizeof(struct python_frame)];
    } scratch;
    struct python_stack_record *record = &scratch.record;
    lock_acquire();
    record->count = 0;
    record->native = native;
    collect_frames(record, thread, unwind_stack(call));
    record_ref ref = store_unique(RECORD_PYTHON_STACK, record,
                                  sizeof *record + record->count * sizeof *record->frames);
    lock_release();
    return ref;
}

record_ref python_extend_stack(struct map *known, const struct call_frame *call,
                               record_ref native) {
    /* A finalising interpreter frees the states of its other threads. */
    const char *thread = python.is_finalizing() ? NULL : python.thread_state();
    uint64_t frames =
        thread ? hash_frames(python.layout, innermost_frame(python.layout, thread)) : 0;
    if (!frames)
        return native;
    uint64_t key = hash_mix(frames, native);
    record_ref ref = (record_ref)map_get(known, key);
    if (!ref && !(store_header->flags & PROFILE_FULL)) {
        if (known->count >= MAX_KNOWN_STACKS)
            map_clear(known);
        ref = record_stack(thread, call, native);
        map_put(known, key, ref);
    }
    return ref;
}
