#include "watch/python_threads.h"

#include "python/interpreter.h"
#include "python/python.h"
#include "watch/peek.h"

/* The same in all versions. Those within the GIL count from its field `last_holder`. */
enum { THREAD_NEXT = 8, MAIN_AFTER_HEAD = 8, GIL_HOLDER = 8, GIL_LOCKED = 8, GIL_END = 200 };

/* clang-format off */
static const struct fixed_offsets {
    uint16_t main, threads, thread_id, collecting, gil;
} fixed[] = {
    [9]  = {40,  8, 176, 816, 352},
    [10] = {40,  8, 176, 816, 352},
    [11] = {48, 16, 152, 848, 360},
    [12] = {48, 72, 136, 312, 384},
};

/* Later versions move these within a release, and list them in a table at the start of the runtime.
 * These are places in that table. */
static const struct listed_offsets {
    uint16_t head, threads, thread_id, collector, collecting, gil_holder;
} listed[] = {
    [13] = {40, 72, 192, 80, 576, 144},
    [14] = {40, 72, 216, 88, 656, 152},
    [15] = {40, 72, 240, 88, 760, 152},
};
/* clang-format on */

/* The collector has a pointer to its own first generation, which shows that the offsets hold. */
static struct python_runtime by_fixed_offsets(uintptr_t runtime, int minor) {
    enum { POINTER_BEFORE_FLAG = 104, GENERATIONS_BEFORE_FLAG = 176 };
    struct fixed_offsets at = fixed[minor];
    uintptr_t main = peek_word(runtime + at.main), collecting = main + at.collecting;
    if (!main)
        return (struct python_runtime){0};
    if (peek_word(collecting - POINTER_BEFORE_FLAG) != collecting - GENERATIONS_BEFORE_FLAG) {
        host_flag(HOST_NO_INTERPRETER);
        return (struct python_runtime){0};
    }
    uintptr_t gil = minor < 12 ? runtime + at.gil : peek_word(main + at.gil);
    return (struct python_runtime){main + at.threads, gil + GIL_HOLDER, collecting, at.thread_id};
}

static struct python_runtime by_listed_offsets(uintptr_t runtime, struct listed_offsets at) {
    uintptr_t main = peek_word(runtime + peek_word(runtime + at.head) + MAIN_AFTER_HEAD);
    return main ? (struct python_runtime){main + peek_word(runtime + at.threads),
                                          main + peek_word(runtime + at.gil_holder),
                                          main + peek_word(runtime + at.collector) +
                                              peek_word(runtime + at.collecting),
                                          peek_word(runtime + at.thread_id)}
                : (struct python_runtime){0};
}

struct python_runtime python_runtime_find(void) {
    if (!python_is_attached)
        return (struct python_runtime){0};
    size_t minor = (size_t)(interpreter.minor < 0 ? -interpreter.minor : interpreter.minor);
    peek_afresh();
    if (interpreter.runtime && minor < sizeof fixed / sizeof *fixed)
        return by_fixed_offsets(interpreter.runtime, (int)minor);
    if (interpreter.runtime && minor < sizeof listed / sizeof *listed)
        return by_listed_offsets(interpreter.runtime, listed[minor]);
    host_flag(HOST_NO_INTERPRETER);
    return (struct python_runtime){0};
}

uintptr_t python_thread_state(const struct python_runtime *runtime, pthread_t thread,
                              uintptr_t known, bool may_search) {
    enum { MOST_THREADS = 1024 };
    if (!runtime->threads)
        return 0;
    if (!may_search)
        return known && peek_word(known + runtime->thread_id) == thread ? known : 0;
    uintptr_t state = peek_word(runtime->threads);
    for (size_t i = 0; state && i < MOST_THREADS; i++, state = peek_word(state + THREAD_NEXT))
        if (peek_word(state + runtime->thread_id) == thread)
            return state;
    return 0;
}

uintptr_t python_gil_holder(const struct python_runtime *runtime) {
    return runtime->gil_holder ? peek_word(runtime->gil_holder) : 0;
}

bool python_is_gil(const struct python_runtime *runtime, uintptr_t futex) {
    return runtime->gil_holder && futex - runtime->gil_holder < GIL_END;
}

/* Without a GIL, the other threads stand still during a collection. */
bool python_is_collecting(const struct python_runtime *runtime, uintptr_t thread_state) {
    int is_collecting = 0, is_locked = 0;
    return thread_state && peek(&is_collecting, runtime->collecting, sizeof is_collecting) &&
           is_collecting &&
           (interpreter.minor < 0 ||
            (python_gil_holder(runtime) == thread_state &&
             peek_near(&is_locked, runtime->gil_holder + GIL_LOCKED, sizeof is_locked) &&
             is_locked));
}
