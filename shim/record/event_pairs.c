#include "record/event_pairs.h"

#include <string.h>

#include "base/lock.h"
#include "base/pool.h"
#include "modules/modules.h"
#include "record/contexts.h"
#include "record/driver.h"
#include "store/store.h"

enum { MAX_CONTEXTS = 64, MAX_PAIRS = 1024, MAX_FAILURES = 16 };
enum { STATUS_NOT_READY = 600, CAPTURE_MODE_RELAXED = 2 };

static struct {
    int (*current_context)(void **context);
    int (*context_id)(void *context, unsigned long long *id);
    int (*stream_context)(void *stream, void **context);
    int (*is_capturing)(void *stream, int *status);
    int (*exchange_capture_mode)(int *mode);
    int (*create)(void **event, unsigned flags);
    int (*record)(void *event, void *stream);
    int (*query)(void *event);
    int (*elapsed_ms)(float *ms, void *start, void *end);
} driver;

/* A context's id is never used again, and its events are touched only while it is current. So
 * those of a context that has been destroyed, in whatever way, are simply left alone. */
static struct context_pairs {
    atomic_ullong id;      /* plus 1 */
    atomic_flag is_in_use; /* A thread that finds it set does without. */
    uint32_t pair_count, failures, clock;
    struct event_pair *spare, *oldest, *newest;
    struct event_pair *reference; /* the latest that was collected, from which the next is timed */
    double reference_ns;
} contexts[MAX_CONTEXTS];

static struct pool pair_pool = {.item_bytes = sizeof(struct event_pair)};
atomic_uint event_pairs_pending;
static atomic_uint clocks;
static atomic_uint driver_generation; /* plus 1, of the code in which the functions were found */

static void note_problem(enum sampling_problem problem) {
    __atomic_store_n(&store_header->sampling_problem, problem, __ATOMIC_RELAXED);
}

static bool find_driver(void) {
    static const char *const names[] = {"cuCtxGetCurrent",
                                        "cuCtxGetId",
                                        "cuStreamGetCtx",
                                        "cuStreamIsCapturing",
                                        "cuThreadExchangeStreamCaptureMode",
                                        "cuEventCreate",
                                        "cuEventRecord",
                                        "cuEventQuery",
                                        "cuEventElapsedTime"};
    _Static_assert(sizeof names == sizeof driver, "one name for each function");
    if (LIKELY(driver_generation == code_generation + 1))
        return true;
    void *functions[sizeof names / sizeof *names];
    lock_acquire();
    bool has_all = true;
    for (size_t i = 0; has_all && i < sizeof names / sizeof *names; i++)
        has_all = (functions[i] = driver_function(names[i]));
    if (has_all && memcmp(&driver, functions, sizeof driver) != 0)
        memcpy(&driver, functions, sizeof driver);
    if (has_all)
        driver_generation = code_generation + 1;
    lock_release();
    note_problem(has_all ? SAMPLING_WORKS : SAMPLING_NO_DRIVER);
    return has_all;
}

/* Gives the context the place of the oldest one, if need be. */
static struct context_pairs *make_place(unsigned long long id) {
    struct context_pairs *place = contexts;
    lock_acquire();
    for (size_t i = 0; i < MAX_CONTEXTS && place->id != id; i++)
        place = contexts[i].id == id || contexts[i].id < place->id ? &contexts[i] : place;
    if (place->id != id && !atomic_flag_test_and_set(&place->is_in_use)) {
        for (const struct event_pair *pair = place->oldest; pair; pair = pair->next)
            event_pairs_pending--;
        place->pair_count = place->failures = 0;
        place->spare = place->oldest = place->newest = place->reference = NULL;
        place->id = id;
        atomic_flag_clear(&place->is_in_use);
    }
    lock_release();
    return place;
}

/* The caller clears `is_in_use` afterwards. */
static struct context_pairs *take_current(void **context) {
    unsigned long long id;
    if (!find_driver() || driver.current_context(context) != 0 || !*context ||
        driver.context_id(*context, &id) != 0)
        return NULL;
    id++;
    struct context_pairs *pairs = contexts;
    while (pairs < contexts + MAX_CONTEXTS && pairs->id != id)
        pairs++;
    pairs = pairs < contexts + MAX_CONTEXTS ? pairs : make_place(id);
    if (atomic_flag_test_and_set(&pairs->is_in_use))
        return NULL;
    if (pairs->id == id && pairs->failures < MAX_FAILURES)
        return pairs;
    atomic_flag_clear(&pairs->is_in_use);
    return NULL;
}

static void give_back(struct context_pairs *pairs, struct event_pair *pair) {
    pair->next = pairs->spare;
    pairs->spare = pair;
}

static struct event_pair *take_spare(struct context_pairs *pairs) {
    struct event_pair *pair = pairs->spare;
    if (pair) {
        pairs->spare = pair->next;
    } else if (pairs->pair_count < MAX_PAIRS) {
        lock_acquire();
        pair = pool_take(&pair_pool);
        lock_release();
        if (pair)
            pair->events[0] = pair->events[1] = NULL;
        pairs->pair_count++;
    }
    return pair;
}

static bool make_events(struct event_pair *pair) {
    for (size_t i = 0; i < 2; i++) {
        void *event = pair->events[i];
        if (!event && driver.create(&event, 0) != 0)
            return false;
        pair->events[i] = event;
    }
    return true;
}

/* A green context takes the events of the primary context that it is a part of. */
static bool is_green_within(void *stream, const void *context) {
    int (*stream_contexts)(void *, void **, void **) =
        greens_exist ? driver_function("cuStreamGetCtx_v2") : NULL;
    void *primary = NULL, *green = NULL;
    return stream_contexts && stream_contexts(stream, &primary, &green) == 0 && green &&
           primary == context;
}

static bool may_record_on(void *stream, const void *context) {
    int is_capturing = 1;
    void *own_context = NULL;
    return driver.is_capturing(stream, &is_capturing) == 0 && !is_capturing &&
           ((driver.stream_context(stream, &own_context) == 0 && own_context == context) ||
            is_green_within(stream, context));
}

struct event_pair *event_pairs_begin(void *stream) {
    void *context;
    struct context_pairs *pairs = take_current(&context);
    if (!pairs)
        return NULL;
    struct event_pair *pair = may_record_on(stream, context) ? take_spare(pairs) : NULL;
    if (pair && make_events(pair) && driver.record(pair->events[0], stream) == 0) {
        pair->is_wanted = false;
        pair->stream = stream;
        pair->is_submitted = false;
        pair->next = NULL;
        *(pairs->oldest ? &pairs->newest->next : &pairs->oldest) = pair;
        pairs->newest = pair;
        event_pairs_pending++;
    } else if (pair) {
        give_back(pairs, pair);
        pair = NULL;
        pairs->failures++;
        note_problem(SAMPLING_REFUSED);
    }
    atomic_flag_clear(&pairs->is_in_use);
    return pair;
}

bool event_pairs_end(struct event_pair *pair) {
    return driver.record(pair->events[1], pair->stream) == 0;
}

static bool read_times(struct context_pairs *pairs, struct event_pair *pair) {
    float elapsed_ms, since_reference_ms = 0;
    if (driver.elapsed_ms(&elapsed_ms, pair->events[0], pair->events[1]) != 0 ||
        (pairs->reference &&
         driver.elapsed_ms(&since_reference_ms, pairs->reference->events[0], pair->events[0]) != 0))
        return false;
    if (pairs->reference)
        give_back(pairs, pairs->reference);
    else
        pairs->clock = ++clocks;
    pairs->reference = pair;
    pairs->reference_ns += 1e6 * since_reference_ms;
    pair->sample.elapsed_ns = elapsed_ms > 0 ? (uint64_t)(1e6 * elapsed_ms) : 0;
    pair->sample.gpu_start_ns = (int64_t)pairs->reference_ns;
    pair->sample.gpu_clock = (uint16_t)pairs->clock;
    return true;
}

void event_pairs_collect(void (*take)(const struct gpu_sample_entry *)) {
    void *context;
    struct context_pairs *pairs = event_pairs_pending ? take_current(&context) : NULL;
    if (!pairs)
        return;
    /* In any other mode, a query breaks a capture that some thread has begun in global mode. */
    int mode = CAPTURE_MODE_RELAXED;
    if (pairs->oldest && driver.exchange_capture_mode(&mode) == 0) {
        for (struct event_pair *pair; (pair = pairs->oldest) && pair->is_submitted;) {
            int status = pair->is_wanted ? driver.query(pair->events[1]) : 0;
            if (status == STATUS_NOT_READY)
                break;
            pairs->oldest = pair->next;
            event_pairs_pending--;
            if (!status && pair->is_wanted && read_times(pairs, pair))
                take(&pair->sample);
            else
                give_back(pairs, pair);
            if (status) { /* The context has a sticky error. */
                pairs->failures = MAX_FAILURES;
                break;
            }
        }
        driver.exchange_capture_mode(&mode);
    }
    atomic_flag_clear(&pairs->is_in_use);
}

void event_pairs_abandon(void) {
    memset(contexts, 0, sizeof contexts);
    event_pairs_pending = 0;
}
