#include "record/exact_time.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/flag.h"
#include "base/memory.h"
#include "base/signals.h"
#include "env/libc.h"
#include "record/cupti.h"
#include "record/thread.h"
#include "store/ring.h"

enum {
    BUFFER_BYTES = 256 << 10,
    FLUSH_PERIOD_NS = 100 * 1000 * 1000,
    LAST_FLUSH_NS = 2000 * 1000 * 1000,
    MOST_CALL_IDS = 2048
};

static const int kinds[] = {CUPTI_KERNEL, CUPTI_COPY, CUPTI_FILL, CUPTI_PEER_COPY};

static struct ring submissions = {RECORD_SUBMISSIONS, sizeof(struct submission_entry),
                                  .max_chunks = RING_MAX_CHUNKS};
static struct ring activities = {RECORD_ACTIVITIES, sizeof(struct activity_entry),
                                 .max_chunks = RING_MAX_CHUNKS};
static struct chunk_record *current_activities;
static struct cupti cupti;
static atomic_bool has_tried, is_running, flushes_at_exit, has_flusher;
static atomic_int is_ending, has_ended;

static void note_submission(void *unused, int domain, uint32_t id, const struct cupti_call *call) {
    (void)unused, (void)domain, (void)id;
    struct thread *thread = current_thread;
    if (call->has_returned || !is_running || !thread || lock_depth || !thread_enter(thread))
        return;
    uint64_t now = clock_ticks() - clock_origin;
    struct submission_entry *slot = ring_reserve(&submissions, &thread->submissions, sizeof *slot,
                                                 store_ref(thread->counts), now);
    if (slot) {
        *slot = (struct submission_entry){now, call->number};
        ring_publish(thread->submissions);
    }
    thread_leave(thread);
}

/* Work that had not ended when its record was flushed has no times. Needs the lock. */
static void store_activity(const struct cupti_activity *record) {
    bool is_kernel = record->kind == CUPTI_KERNEL, is_peer = record->kind == CUPTI_PEER_COPY;
    if ((!is_kernel && !is_peer && record->kind != CUPTI_COPY && record->kind != CUPTI_FILL) ||
        record->start < clock_origin || record->end < record->start)
        return;
    uint64_t ticks = record->end - record->start;
    struct activity_entry entry = {.start = record->start - clock_origin,
                                   .number = is_kernel ? record->kernel.number
                                             : is_peer ? record->peer_copy.number
                                                       : record->copy_or_fill.number,
                                   .ticks_low = (uint32_t)ticks,
                                   .ticks_high = (uint16_t)(ticks >> 32),
                                   .kind = is_kernel                    ? ACTIVITY_KERNEL
                                           : record->kind == CUPTI_FILL ? ACTIVITY_FILL
                                                                        : ACTIVITY_COPY};
    if (is_kernel && record->kernel.name) {
        struct kernel_record kernel = {.name = store_string(record->kernel.name)};
        entry.kernel = store_unique(RECORD_KERNEL, &kernel, sizeof kernel);
    }
    struct activity_entry *slot =
        ring_reserve(&activities, &current_activities, sizeof entry, 0, entry.start);
    if (slot) {
        *slot = entry;
        ring_publish(current_activities);
    }
}

static void give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = memory_map(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

/* Mostly on a thread of CUPTI's. The host's threads wait for the lock only for one batch. */
static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t used) {
    enum { BATCH = 64 };
    (void)context, (void)stream, (void)bytes;
    const struct cupti_activity *record = NULL, *batch[BATCH];
    for (size_t count = BATCH; count == BATCH && is_running;) {
        for (count = 0; count < BATCH && cupti.next_record(buffer, used, &record) == 0; count++)
            batch[count] = record;
        lock_acquire();
        for (size_t i = 0; i < count; i++)
            store_activity(batch[i]);
        lock_release();
    }
    if (buffer)
        memory_unmap(buffer, BUFFER_BYTES);
}

/* All work passes through the driver, and only that call is seen where a library has a runtime of
 * its own. To hear of the other calls would cost more than all the rest. */
static void listen_for_work(void *subscriber) {
    for (uint32_t id = 1; id < MOST_CALL_IDS; id++) {
        const char *name = NULL;
        if (cupti.call_name(CUPTI_DRIVER_CALLS, id, &name) == 0 && name &&
            (strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset")))
            cupti.enable_call(1, subscriber, CUPTI_DRIVER_CALLS, id);
    }
}

/* CUPTI by itself hands over only full buffers. */
static void *keep_flushing(void *unused) {
    while (!flag_await(&is_ending, FLUSH_PERIOD_NS))
        cupti.flush(0);
    cupti.flush(CUPTI_FORCED);
    flag_raise(&has_ended);
    return unused;
}

/* The thread takes none of the host's signals. Before glibc 2.34, only CUDA brings libpthread. */
static void start_flusher(void) {
    int (*create)(pthread_t *, const void *, void *(*)(void *), void *) =
        libc_functions()->libc_dlsym(cupti.library, "pthread_create");
    pthread_t thread;
    kernel_sigset before = signals_mask(SIG_BLOCK, signals_of_host() & ~signal_bit(SIGBUS));
    has_flusher = create && create(&thread, NULL, keep_flushing, NULL) == 0;
    signals_mask(SIG_SETMASK, before);
}

static uint64_t read_clock(void) {
    return clock_ticks();
}

static int enable_activities(void) {
    int status = cupti.set_clock(read_clock);
    status = status ? status : cupti.set_buffers(give_buffer, take_buffer);
    for (size_t i = 0; !status && i < sizeof kinds / sizeof *kinds; i++)
        status = cupti.enable(kinds[i]);
    for (size_t i = 0; status && i < sizeof kinds / sizeof *kinds; i++)
        cupti.disable(kinds[i]);
    return status;
}

/* Returns false if another copy of CUPTI may do better, as one that fits the driver would. */
static bool start(const struct cupti *found) {
    void *subscriber = NULL;
    cupti = *found;
    int status = cupti.subscribe(&subscriber, note_submission, NULL);
    if (!status && (status = enable_activities()))
        cupti.unsubscribe(subscriber);
    store_header->exact_status = (uint32_t)status;
    store_header->exact_state = !status                          ? EXACT_STARTED
                                : status == CUPTI_HAS_SUBSCRIBER ? EXACT_TAKEN
                                                                 : EXACT_REFUSED;
    if (status)
        return status == CUPTI_HAS_SUBSCRIBER;
    is_running = true;
    start_flusher();
    listen_for_work(subscriber);
    return true;
}

/* It starts before any capture can have begun, but not for a process that only asks questions. */
void exact_time_before(const struct api *api) {
    bool uses_gpu = api_queues_work(api) || api->graph ||
                    (api->class == CLASS_CREATE && api->object != NVML_SESSION);
    if (!uses_gpu || has_tried || atomic_exchange(&has_tried, true))
        return;
    int saved_errno = errno;
    store_header->exact_state = EXACT_NO_LIBRARY;
    cupti_find(start);
    errno = saved_errno;
}

void exact_time_finish(void) {
    if (!is_running || !has_flusher || is_ending || !store_is_own())
        return;
    int saved_errno = errno;
    flag_raise(&is_ending);
    flag_await(&has_ended, LAST_FLUSH_NS);
    errno = saved_errno;
}

/* CUDA has its exit handlers by now, so this one runs before them. */
void exact_time_after(const struct api *api) {
    int saved_errno = errno;
    if (is_running && api_queues_work(api) && !atomic_exchange(&flushes_at_exit, true))
        atexit(exact_time_finish);
    errno = saved_errno;
}

void exact_time_flush(void) {
    if (is_running && !is_ending)
        cupti.flush(0);
}

/* CUPTI does not outlast a fork, any more than CUDA does. */
void exact_time_abandon(void) {
    ring_abandon(&submissions);
    ring_abandon(&activities);
    current_activities = NULL;
    is_running = false;
}
