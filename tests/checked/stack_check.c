/* Linked into a copy of the shim, where it compares the cached stack of every recorded call with
 * libgcc's full unwind, and the cached Python frames with a fresh walk. */
#include <unwind.h>

#include "base/say.h"
#include "python/python.h"
#include "record/sites.h"
#include "record/store.h"

void __real_sites_record(struct thread *thread, const struct observation *seen);
void __wrap_sites_record(struct thread *thread, const struct observation *seen);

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

void __wrap_sites_record(struct thread *thread, const struct observation *seen) {
    const struct python_stack_record *python = store_at(seen->stack);
    record_ref native = python->head.tag == RECORD_PYTHON_STACK ? python->native : seen->stack;
    struct comparison comparison = {.cached = store_at(native)};
    struct map nothing_known = {0};
    lock_acquire();
    _Unwind_Backtrace(compare_frame, &comparison);
    lock_release();
    bool agrees = !comparison.differs && comparison.compared == comparison.cached->count &&
                  python_extend(&nothing_known, seen->call, native) == seen->stack;
    map_clear(&nothing_known);
    ++*(agrees ? &agreeing : &differing);
    __real_sites_record(thread, seen);
}

__attribute__((destructor)) static void tell(void) {
    if (store_header)
        say("stack check: %lu agree, %lu differ", (unsigned long)agreeing,
            (unsigned long)differing);
}
