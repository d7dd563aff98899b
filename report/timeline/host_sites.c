#include "timeline/host_sites.h"

#include "base/text.h"
#include "profile/drivers.h"

/* They stand where a call's name would. */
static const struct api states[HOST_STATE_COUNT] = {
    [HOST_RUNNING] = {"[host running]", .class = CLASS_OTHER},
    [HOST_GC] = {"[host gc]", .class = CLASS_OTHER},
    [HOST_GIL] = {"[host gil]", .class = CLASS_OTHER},
    [HOST_IO] = {"[host io]", .class = CLASS_OTHER},
    [HOST_SLEEP] = {"[host sleep]", .class = CLASS_OTHER},
    [HOST_LOCK] = {"[host lock]", .class = CLASS_OTHER},
    [HOST_CHILD] = {"[host child]", .class = CLASS_OTHER},
    [HOST_RUNNABLE] = {"[host runnable]", .class = CLASS_OTHER},
    [HOST_BLOCKED] = {"[host blocked]", .class = CLASS_OTHER},
};

const char *host_state_word(enum host_state state) {
    const char *word = strchr(states[state].name, ' ') + 1;
    return arena_copy(word, strlen(word) - 1);
}

static struct stack *stack_of(const struct process *process, const struct stack *native,
                              const struct stack *python, const struct stack *next) {
    struct stack *stack = NEW(struct stack);
    *stack = (struct stack){.end = python ? python->end : native->end,
                            .has_python = python,
                            .caller = python ? NULL : next->caller,
                            .driver = python ? NULL : next->driver,
                            .first_process = process,
                            .is_sampled = true};
    const struct stack *parts[] = {native, python};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (size_t k = 0; parts[i] && k < parts[i]->frames.count; k++)
            LIST_ADD(stack->frames, parts[i]->frames.items[k]);
    return stack;
}

/* The kernel may do all the work of such a call on the thread's own time. */
static bool is_in_file_call(const struct trace *trace) {
    enum { LIBC_FRAMES = 3 };
    static const char *const names[] = {
        "read",  "write",     "pread", "pwrite", "readv",    "writev",          "preadv", "pwritev",
        "fsync", "fdatasync", "open",  "openat", "sendfile", "copy_file_range", NULL};
    for (size_t i = 0; i < trace->frames.count && i < LIBC_FRAMES; i++) {
        const char *name = trace->frames.items[i].function;
        if (!name)
            continue;
        name += strspn(name, "_GI"); /* as in __GI___libc_write */
        name += starts_with(name, "libc_") ? strlen("libc_") : 0;
        if (equals_any(arena_copy(name, strcspn(name, "6")), names))
            return true;
    }
    return false;
}

static bool is_of_workers(const char *path) {
    return contains_any(path, (const char *[]){"/multiprocessing/", "/subprocess.py",
                                               "/concurrent/futures/process.py",
                                               "/torch/utils/data/dataloader.py", NULL});
}

static bool has_beneath_user(const struct trace *trace, bool (*is_wanted)(const char *path)) {
    FOR_EACH (frame, trace->frames) {
        if (frame.origin == ORIGIN_USER)
            break;
        if (is_wanted(frame.is_python ? frame.file : frame.module))
            return true;
    }
    return false;
}

static struct host_activity activity_of(struct host_sample sample, const struct trace *trace) {
    struct host_activity activity = {sample.state,
                                     .awaits_input = sample.flags & SAMPLE_AWAITS_INPUT};
    bool waits = sample.state == HOST_LOCK || sample.state == HOST_BLOCKED || activity.awaits_input;
    if (sample.state == HOST_RUNNING && sample.flags & SAMPLE_AFTER_SYSTEM_CALL &&
        is_in_file_call(trace))
        activity.state = HOST_IO;
    else if (waits && has_beneath_user(trace, is_of_workers))
        activity = (struct host_activity){.state = HOST_CHILD};
    activity.awaits_gpu =
        activity.state == HOST_LOCK && sample.python && has_beneath_user(trace, module_is_of_jax);
    return activity;
}

static struct site *new_site(struct host_sites *sites, struct host_sample sample,
                             const struct stack *next) {
    const struct stack *own = sample.native || sample.python
                                  ? stack_of(sites->process, sample.native, sample.python, next)
                                  : NULL;
    struct site *site = NEW(struct site);
    site->stack = sample.holder ? stack_of(sites->process, NULL, sample.holder, NULL) : own;
    const struct trace *trace = trace_of(sites->symbolizer, site->stack);
    struct host_activity *host = NEW(struct host_activity);
    *host = activity_of(sample, trace);
    host->waiter = !sample.holder ? NULL : own ? own : site->stack;
    uint64_t key = hash_mix(frame_hash(trace_location(trace)), 2U * host->state + host->awaits_gpu);
    host->like = index_get(&sites->likes, key);
    host->like = host->like ? host->like : index_put(&sites->likes, key, site);
    site->process = sites->process;
    site->api = &states[host->state];
    site->host = host;
    LIST_ADD(sites->all, site);
    return site;
}

const struct site *host_site_of(struct host_sites *sites, struct host_sample sample,
                                const struct stack *next) {
    if (!sample.python && !sample.holder && !(sample.native && sample.native->frames.count))
        return NULL;
    uint64_t key = hash_mix(
        hash_sum((uintptr_t)sample.native, (uintptr_t)sample.python, (uintptr_t)sample.holder,
                 sample.python ? 0 : (uintptr_t)next->caller + (uintptr_t)next->driver),
        (uint64_t)sample.state << 8 | sample.flags);
    struct site *site = index_get(&sites->known, key);
    return site ? site : index_put(&sites->known, key, new_site(sites, sample, next));
}
