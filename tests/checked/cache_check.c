/* Linked into a copy of the shim, where it checks the site that each call was filed under: its
 * stack against libgcc's full unwind and a fresh Python walk, and the rest against the call. */
#include <unwind.h>

#include "base/say.h"
#include "dispatch/dispatch.h"
#include "python/interpreter.h"
#include "record/kernels.h"
#include "record/sites.h"
#include "record/timeline.h"

uint64_t __real_dispatch(const struct call_frame *call, const struct hook *hook,
                         struct thread *idle);
uint64_t __wrap_dispatch(const struct call_frame *call, const struct hook *hook,
                         struct thread *idle);

static atomic_ulong agreeing, differing;

/* A stack as far as a report shows it: of the interpreter's own frames, only the innermost. */
struct outline {
    uint64_t hash;
    uint32_t frames, wanted_frames;
    bool is_past_shim, is_past_interpreter;
};

static void add_frame(struct outline *outline, struct code_address frame) {
    bool is_interpreter =
        python_is_attached && interpreter.own_size && frame.module == interpreter.module->record;
    if (!is_interpreter || !outline->is_past_interpreter)
        outline->hash = hash_bytes(outline->hash, &frame, sizeof frame);
    outline->is_past_interpreter |= is_interpreter;
    outline->frames++;
}

static _Unwind_Reason_Code add_unwound(struct _Unwind_Context *context, void *state) {
    struct outline *outline = state;
    uintptr_t address = _Unwind_GetIP(context);
    if (outline->is_past_shim && address)
        add_frame(outline, module_code_address(address));
    outline->is_past_shim |= address == (uintptr_t)hook_return;
    return outline->frames == outline->wanted_frames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static bool is_true_native(const struct stack_record *cached) {
    bool is_cut = cached->end == STACK_TOO_DEEP || cached->end == STACK_AT_SIGNAL;
    struct outline stored = {0}, unwound = {.wanted_frames = is_cut ? cached->count : UINT32_MAX};
    lock_acquire();
    _Unwind_Backtrace(add_unwound, &unwound);
    for (uint32_t i = 0; i < cached->count; i++)
        add_frame(&stored, cached->frames[i]);
    lock_release();
    return stored.hash == unwound.hash;
}

static uint64_t hash_python_lines(record_ref stack) {
    const struct python_stack_record *python = store_at(stack);
    uint64_t hash = 0;
    for (uint32_t i = 0; python->head.tag == RECORD_PYTHON_STACK && i < python->count; i++)
        hash = hash_bytes(hash, &python->frames[i], offsetof(struct python_frame, native_index));
    return hash;
}

static bool is_true_stack(record_ref stack, const struct call_frame *call) {
    const struct python_stack_record *python = store_at(stack);
    record_ref native = python->head.tag == RECORD_PYTHON_STACK ? python->native : stack;
    const struct stack_record *cached = store_at(native);
    struct python_cache empty = {0};
    uint64_t frames = cached->end == STACK_AT_SIGNAL ? 0 : python_fingerprint(&empty);
    record_ref fresh = python_extend(&empty, call, native, frames);
    map_clear(&empty.stacks);
    return is_true_native(cached) && hash_python_lines(fresh) == hash_python_lines(stack);
}

static bool is_true_key(struct site_key key, struct site_key expected,
                        const struct call_frame *call, uint64_t status) {
    const struct api *api = &api_table[expected.api];
    expected.stack = key.stack;
    expected.device = api->context ? key.device : expected.device;
    if (api->class == CLASS_LAUNCH && !(uint32_t)status)
        expected.subject = kernels_identify(current_thread, kernels_handle(api, call), true);
    else if (api->class == CLASS_LAUNCH || api->class == CLASS_BUILD || api->class == CLASS_DESTROY)
        expected.subject = key.subject;
    return memcmp(&key, &expected, sizeof key) == 0;
}

/* Most launches reach the ring by a way of their own, which presumes the previous stream. */
static bool is_true_entry(const struct hook *hook, const struct call_frame *call, uint64_t status) {
    if (hook->api->class != CLASS_LAUNCH || (uint32_t)status)
        return true;
    const struct chunk_record *chunk = current_thread->recent_calls;
    const struct call_entry *entry = (const struct call_entry *)chunk->entries + chunk->count - 1;
    struct observation seen = {.api = hook->api, .variant = hook->variant, .call = call};
    const struct stream *stream =
        streams_of_call(&seen, current_thread->contexts.current, current_thread->serial);
    int fate = stream->capture ? CALL_CAPTURED : CALL_QUEUES_WORK;
    return entry->stream == stream - streams && entry->subject == kernels_blocks(hook->api, call) &&
           entry->flags == (stream->kind << CALL_STREAM_SHIFT | fate);
}

static const struct site_record *latest_site(void) {
    return current_thread ? current_thread->previous_site : NULL;
}

uint64_t __wrap_dispatch(const struct call_frame *call, const struct hook *hook,
                         struct thread *idle) {
    const struct site_record *before = latest_site();
    uint32_t calls_before = before ? before->calls : 0;
    struct site_key expected = {0};
    if (idle && hook->target)
        expected = site_key_before_call(idle, hook->api, call, hook->api->class);
    uint64_t status = __real_dispatch(call, hook, idle);
    const struct site_record *site = latest_site();
    if (site && (site != before || site->calls != calls_before)) {
        bool agrees =
            is_true_stack(site->key.stack, call) &&
            (!idle || !hook->target ||
             (is_true_key(site->key, expected, call, status) && is_true_entry(hook, call, status)));
        ++*(agrees ? &agreeing : &differing);
    }
    return status;
}

__attribute__((destructor)) static void tell(void) {
    if (store_header)
        say("cache check: %lu agree, %lu differ", (unsigned long)agreeing,
            (unsigned long)differing);
}
