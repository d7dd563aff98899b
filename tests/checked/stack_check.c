/* Linked into a copy of the shim, where it compares the stack that each call was filed under with
 * libgcc's full unwind, and the cached Python frames with a fresh walk. */
#include <unwind.h>

#include "base/say.h"
#include "intercept/dispatch.h"
#include "record/store.h"

uint64_t __real_dispatch(const struct call_frame *call, const struct hook *hook,
                         struct thread *idle);
uint64_t __wrap_dispatch(const struct call_frame *call, const struct hook *hook,
                         struct thread *idle);

static atomic_ulong agreeing, differing;

struct comparison {
    const struct stack_record *cached;
    bool is_past_shim, differs;
    uint32_t compared;
};

static _Unwind_Reason_Code compare_frame(struct _Unwind_Context *context, void *state) {
    struct comparison *comparison = state;
    uintptr_t address = _Unwind_GetIP(context);
    if (!comparison->is_past_shim || !address) {
        comparison->is_past_shim |= address == (uintptr_t)hook_return;
        return _URC_NO_REASON;
    }
    if (comparison->compared == comparison->cached->count) {
        comparison->differs |=
            comparison->cached->end != STACK_TOO_DEEP && comparison->cached->end != STACK_AT_SIGNAL;
        return _URC_END_OF_STACK;
    }
    struct code_address expected = module_code_address(address);
    struct code_address cached = comparison->cached->frames[comparison->compared++];
    comparison->differs |= cached.module != expected.module || cached.address != expected.address;
    return _URC_NO_REASON;
}

static bool is_true_stack(record_ref stack, const struct call_frame *call) {
    const struct python_stack_record *python = store_at(stack);
    record_ref native = python->head.tag == RECORD_PYTHON_STACK ? python->native : stack;
    struct comparison comparison = {.cached = store_at(native)};
    lock_acquire();
    _Unwind_Backtrace(compare_frame, &comparison);
    lock_release();
    struct python_cache empty = {0};
    record_ref fresh = python_extend(&empty, call, native, python_fingerprint(&empty));
    map_clear(&empty.stacks);
    return !comparison.differs && comparison.compared == comparison.cached->count && fresh == stack;
}

static const struct site_record *latest_site(void) {
    return current_thread ? current_thread->previous_site : NULL;
}

uint64_t __wrap_dispatch(const struct call_frame *call, const struct hook *hook,
                         struct thread *idle) {
    const struct site_record *before = latest_site();
    uint32_t calls_before = before ? before->calls : 0;
    uint64_t status = __real_dispatch(call, hook, idle);
    const struct site_record *site = latest_site();
    if (site && (site != before || site->calls != calls_before))
        ++*(is_true_stack(site->key.stack, call) ? &agreeing : &differing);
    return status;
}

__attribute__((destructor)) static void tell(void) {
    if (store_header)
        say("stack check: %lu agree, %lu differ", (unsigned long)agreeing,
            (unsigned long)differing);
}
