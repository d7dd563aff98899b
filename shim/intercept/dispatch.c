/* The path of every hooked call: decide whether it is outermost, count it, time it, forward it. */
#include "base/say.h"
#include "intercept/cache.h"
#include "intercept/imports.h"
#include "intercept/lookup.h"
#include "python/python.h"
#include "record/clock.h"
#include "record/kernels.h"
#include "record/objects.h"
#include "record/sites.h"
#include "record/thread.h"

enum { STATUS_DEINITIALIZED = 4, STATUS_NOT_READY = 600, STATUS_UNKNOWN = 999 };
enum { SELF_TIMING_PERIOD = 61 }; /* prime, so that it does not keep step with a loop */

uint64_t dispatch(const struct call_frame *call, uint32_t stub_number);

/* "Not ready" is a poll's answer. "Deinitialised" is what the driver tells the runtime as that
 * tidies up at exit, in every program. */
static bool is_failure(const struct api *api, uint64_t status) {
    uint32_t code = (uint32_t)status;
    return code && !(code == STATUS_NOT_READY && api->class == CLASS_POLL) &&
           !(code == STATUS_DEINITIALIZED && api->layer == LAYER_DRIVER);
}

/* Without the shim, the loader would have ended the program for this. */
static uint64_t refuse_undefined(const struct api *api) {
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        say("cudaspy: the program called %s, but no loaded library defines it", api->name);
    return STATUS_UNKNOWN;
}

/* For a call from a signal handler that interrupted the shim, or when memory is short. With no
 * stack to go by, a mark keeps the calls beneath it from being counted too. */
static uint64_t forward_unrecorded(const struct call_frame *call, struct hook hook) {
    static THREAD_LOCAL const struct call_frame *outer;
    if ((uintptr_t)call < (uintptr_t)outer)
        return cache_or_forward(call, hook);
    struct api_count *count = thread_count_dropped(hook.api);
    outer = call;
    uint64_t status = cache_or_forward(call, hook);
    outer = NULL;
    if (count && is_failure(hook.api, status))
        __atomic_fetch_add(&count->errors, 1, __ATOMIC_RELAXED);
    return status;
}

static inline uint64_t forward_nested(struct thread *thread, const struct call_frame *call,
                                      struct hook hook) {
    if (hook.api->class == CLASS_LAUNCH)
        thread->nested_launch = (struct nested_launch){hook.api, kernels_handle(hook.api, call)};
    kernels_note_unloading(hook.api);
    return cache_or_forward(call, hook);
}

/* The stack tells whether a call is nested; a mere mark would outlive an exception or a longjmp.
 * The mark decides only where the stack cannot be followed to its end. */
static bool is_nested(const struct thread *thread, const struct call_frame *call,
                      struct stack stack) {
    return stack.end == STACK_NESTED ||
           (stack.end >= STACK_TOO_DEEP && (uintptr_t)call < (uintptr_t)thread->outer);
}

/* Now and then the shim times itself, for the estimate of its overhead. */
struct self_timing {
    uint64_t start; /* 0 unless this call is sampled */
    uint64_t slow_path_ns;
};

static struct self_timing begin_self_timing(const struct thread *thread) {
    return thread->calls_until_sample ? (struct self_timing){0}
                                      : (struct self_timing){clock_ticks(), lock_held_ns};
}

static void end_self_timing(struct thread *thread, struct self_timing timing,
                            const struct observation *seen) {
    if (!timing.start) {
        thread->calls_until_sample--;
        return;
    }
    thread->calls_until_sample = SELF_TIMING_PERIOD - 1;
    uint64_t ticks = clock_ticks() - timing.start - (seen->end - seen->start);
    /* Slow paths are timed in full elsewhere, and a long time means that the thread was preempted.
     */
    if (timing.slow_path_ns == lock_held_ns && ticks < UINT16_MAX) {
        thread->counts->sampled_calls++;
        thread->counts->sampled_ticks += ticks;
    }
}

static uint64_t forward_timed(struct thread *thread, const struct call_frame *call,
                              struct hook hook, struct stack stack, struct self_timing timing) {
    const struct api *api = hook.api;
    struct observation seen = {.api = api, .call = call};
    seen.stack = python_extend(&thread->python_stacks, call, stack.record);
    if (api->class == CLASS_DESTROY)
        seen.creator = objects_destroy(api, call); /* before another thread can reuse the handle */
    kernels_note_unloading(api);
    thread->nested_launch.api = NULL;
    thread_leave(thread);

    seen.start = clock_ticks();
    uint64_t status = cache_or_forward(call, hook);
    seen.end = clock_ticks();

    /* The call may have forked, or moved to another thread on a fibre. */
    if (thread == current_thread && thread_enter(thread)) {
        seen.status = is_failure(api, status) ? (uint32_t)status : 0;
        if (seen.status)
            thread->counts->apis[api_id(api)].errors++;
        sites_record(thread, &seen);
        end_self_timing(thread, timing, &seen);
        thread_leave(thread);
    }
    return status;
}

static __attribute__((noinline)) uint64_t dispatch_slowly(const struct call_frame *call,
                                                          uint32_t stub_number) {
    struct hook hook = stub_number < THUNK_COUNT
                           ? hooks[stub_number]
                           : imports_resolve(stub_number - THUNK_COUNT, call->return_address);
    if (!hook.target)
        return refuse_undefined(hook.api);
    if (hook.api->class == CLASS_LOOKUP)
        return lookup_proc_address(call, hook);

    struct thread *thread = current_thread ? current_thread : thread_start();
    if (!thread || lock_depth || !thread_enter(thread))
        return forward_unrecorded(call, hook);
    struct self_timing timing = begin_self_timing(thread);
    struct stack stack = stack_cache_lookup(&thread->stacks, call);
    if (is_nested(thread, call, stack)) {
        thread_leave(thread);
        return forward_nested(thread, call, hook);
    }

    const struct call_frame *interrupted = stack.end == STACK_AT_SIGNAL ? thread->outer : NULL;
    thread->outer = call;
    thread->counts->apis[api_id(hook.api)].calls++;
    uint64_t status;
    if (hook.api->class == CLASS_GETTER) {
        thread_leave(thread);
        status = call_forward(call, hook.target, hook.api->words);
        thread->counts->apis[api_id(hook.api)].errors += (uint32_t)status != 0;
    } else {
        status = forward_timed(thread, call, hook, stack, timing);
    }
    thread->outer = interrupted;
    return status;
}

/* Most runtime calls make one driver call, from a stack that is already known to be nested. */
static __attribute__((noinline)) uint64_t
dispatch_beneath(const struct call_frame *call, uint32_t stub_number, struct thread *thread) {
    struct hook hook = hooks[stub_number];
    if (!hook.target || hook.api->class == CLASS_LOOKUP || !thread_enter(thread))
        return dispatch_slowly(call, stub_number);
    const struct stack_check *known = stack_cache_find(&thread->stacks, call);
    bool is_known_nested = known && stack_of_list(known).end == STACK_NESTED;
    thread_leave(thread);
    return is_known_nested ? forward_nested(thread, call, hook)
                           : dispatch_slowly(call, stub_number);
}

static __attribute__((noinline)) uint64_t
dispatch_getter(const struct call_frame *call, const struct hook *hook, struct thread *thread) {
    struct api_count *count = &thread->counts->apis[api_id(hook->api)];
    thread->outer = call;
    count->calls++;
    uint64_t status = call_forward(call, hook->target, ARCH_REGISTER_WORDS);
    count->errors += (uint32_t)status != 0;
    thread->outer = NULL;
    return status;
}

/* Only chooses, so that it needs no frame. */
uint64_t dispatch(const struct call_frame *call, uint32_t stub_number) {
    struct thread *thread = current_thread;
    if (stub_number >= THUNK_COUNT || !thread)
        return dispatch_slowly(call, stub_number);
    if (thread->outer)
        return dispatch_beneath(call, stub_number, thread);
    const struct hook *hook = &hooks[stub_number];
    return hook->api->class == CLASS_GETTER && hook->api->words <= ARCH_REGISTER_WORDS &&
                   hook->target
               ? dispatch_getter(call, hook, thread)
               : dispatch_slowly(call, stub_number);
}
