/* Takes the reports of PyTorch's allocator. */
#include <errno.h>

#include "dispatch/backward.h"
#include "dispatch/long_path.h"
#include "intercept/tensors.h"
#include "record/blocks.h"
#include "record/holdings.h"

/* For tensors.S. */
void tensor_usage_dispatch(const struct call_frame *call);
void tensor_failure_dispatch(const struct call_frame *call);

/* The arguments of a report of usage. One of a failure lacks the first. */
enum { ADDRESS = 1, BYTES, ALLOCATED, RESERVED, DEVICE };

enum { MAX_KNOWN_HOLDERS = 1 << 18 };

struct report {
    int64_t bytes; /* negative for a tensor that is freed */
    struct pool_totals totals;
    int32_t device; /* negative for any but a CUDA device */
};

/* A c10::Device is a byte for its type and one for its index. */
static struct report read_report(const struct call_frame *call, unsigned missing) {
    enum { TYPE_CUDA = 1 };
    uint64_t device = call_register(call, DEVICE - missing);
    return (struct report){
        (int64_t)call_register(call, BYTES - missing),
        {call_register(call, ALLOCATED - missing), call_register(call, RESERVED - missing)},
        (uint8_t)device == TYPE_CUDA ? (int8_t)(device >> 8) : -1};
}

static record_ref python_stack(struct thread *thread, const struct call_frame *call,
                               uint64_t fingerprint) {
    lock_acquire();
    record_ref none =
        store_unique(RECORD_STACK, &(struct stack_record){0}, sizeof(struct stack_record));
    lock_release();
    return python_extend(&thread->python, call, none, fingerprint);
}

/* A known holder also has the slot of the one that came next last time, which is fetched early. */
ALWAYS_INLINE record_ref known_holder(struct thread *thread, uint64_t key) {
    struct map_slot *slots = thread->holders.slots;
    struct map_slot *slot = slots ? map_probe(&thread->holders, key) : NULL;
    if (UNLIKELY(!slot || !slot->value))
        return 0;
    struct map_slot *latest = &slots[thread->latest_holder & thread->holders.mask];
    thread->latest_holder = (uint32_t)(slot - slots);
    if (latest->value)
        latest->value = (uint64_t)thread->latest_holder << 32 | (record_ref)latest->value;
    __builtin_prefetch(&slots[slot->value >> 32 & thread->holders.mask], 1);
    return (record_ref)slot->value;
}

/* Where Python is running, its frames alone tell the holder. The native ones would cost more than
 * all the rest. But on an autograd thread, only they lead to the line that called backward(). */
static record_ref find_holder(const struct call_frame *call, int32_t device) {
    struct thread *thread = long_path_thread();
    blocks_confirm_pool();
    if (!thread || !thread_enter(thread))
        return 0;
    uint64_t fingerprint = backward_is_on_worker(call) ? 0 : python_fingerprint(&thread->python);
    record_ref stack = 0;
    if (!fingerprint) {
        thread_leave(thread);
        stack = long_path_stack(call);
        thread_enter(thread);
    }
    uint64_t key = hash_mix(fingerprint + stack, (uint64_t)device);
    record_ref holder = known_holder(thread, key);
    if (!holder) {
        holder = holdings_holder(fingerprint ? python_stack(thread, call, fingerprint) : stack,
                                 device, true);
        if (thread->holders.count >= MAX_KNOWN_HOLDERS)
            map_clear(&thread->holders);
        map_put(&thread->holders, key, holder);
    }
    thread_leave(thread);
    return holder;
}

/* The same in a few instructions, for Python frames that the thread knows. */
ALWAYS_INLINE record_ref holder_of(const struct call_frame *call, int32_t device) {
    struct thread *thread = current_thread;
    record_ref holder = 0;
    if (LIKELY(thread && thread_enter(thread))) {
        uint64_t fingerprint = python_fingerprint(&thread->python);
        holder = fingerprint ? known_holder(thread, hash_mix(fingerprint, (uint64_t)device)) : 0;
        thread_leave(thread);
    }
    if (LIKELY(holder)) {
        blocks_confirm_pool();
        return holder;
    }
    int saved_errno = errno;
    holder = find_holder(call, device);
    errno = saved_errno;
    return holder;
}

HOT_CODE void tensor_usage_dispatch(const struct call_frame *call) {
    struct report report = read_report(call, 0);
    uint64_t block = call_register(call, ADDRESS);
    if (report.device >= 0 && !lock_depth) {
        if (report.bytes > 0)
            holdings_add(block, holder_of(call, report.device), (uint64_t)report.bytes,
                         report.device, &report.totals);
        else if (store_header)
            holdings_remove(block, report.device, &report.totals);
    }
    call_forward(call, tensors_reporters[REPORT_USAGE], DEVICE);
}

void tensor_failure_dispatch(const struct call_frame *call) {
    struct report report = read_report(call, 1);
    if (report.device >= 0 && !lock_depth) {
        int saved_errno = errno;
        holdings_note_failure(find_holder(call, report.device), (uint64_t)report.bytes,
                              &report.totals);
        errno = saved_errno;
    }
    call_forward(call, tensors_reporters[REPORT_FAILURE], DEVICE - 1);
}
