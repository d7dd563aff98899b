/* A stand-in for CUPTI. It fills the real header's records, so that it checks the shim's own
 * account of them. STANDIN_CUPTI_STATUS is what subscribing returns, and with STANDIN_CUPTI_LOSES
 * no record arrives. */
#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The toolkit's headers declare the stand-in's functions with other types. */
struct piece {
    const char *name;
    uint64_t ns;
};
void simulation_observe(void (*observer)(const struct piece[], size_t, uint64_t));
uint64_t simulation_now_ns(void);

enum { LAUNCH_ID = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel };

typedef union {
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityMemset4 fill;
} any_record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc listener;
static CUpti_TimestampCallbackFunc read_clock;
static CUpti_BuffersCallbackRequestFunc give_buffer;
static CUpti_BuffersCallbackCompleteFunc take_buffer;
static uint64_t first_ticks, first_ns, enabled_kinds;
static double ticks_per_ns;
static _Atomic uint32_t numbers;
static int is_listening;
static uint8_t *current;
static size_t buffer_bytes, used;

static uint64_t ticks_at(uint64_t ns) {
    return first_ticks + (uint64_t)(ticks_per_ns * (double)(ns - first_ns));
}

static void hand_over(void) {
    if (current)
        take_buffer(NULL, 0, current, buffer_bytes, used);
    current = NULL;
    used = 0;
}

static any_record record_of(struct piece piece, uint64_t start_ns, uint32_t number) {
    uint64_t start = ticks_at(start_ns), end = ticks_at(start_ns + piece.ns);
    const char *name = piece.name ? piece.name : "unnamed";
    if (strcmp(name, "[copy]") == 0)
        return (any_record){.copy = {CUPTI_ACTIVITY_KIND_MEMCPY, .start = start, .end = end,
                                     .correlationId = number}};
    if (strcmp(name, "[fill]") == 0)
        return (any_record){.fill = {CUPTI_ACTIVITY_KIND_MEMSET, .start = start, .end = end,
                                     .correlationId = number}};
    return (any_record){.kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = start,
                                   .end = end, .correlationId = number, .name = name}};
}

static void observe(const struct piece pieces[], size_t count, uint64_t start_ns) {
    CUpti_CallbackData call = {.callbackSite = CUPTI_API_ENTER, .correlationId = ++numbers};
    if (is_listening)
        listener(NULL, CUPTI_CB_DOMAIN_DRIVER_API, LAUNCH_ID, &call);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; start_ns += pieces[i++].ns) {
        any_record record = record_of(pieces[i], start_ns, call.correlationId);
        if (used + sizeof record > buffer_bytes)
            hand_over();
        if (!current)
            give_buffer(&current, &buffer_bytes, &(size_t){0});
        if (current && !getenv("STANDIN_CUPTI_LOSES") && enabled_kinds >> record.kernel.kind & 1) {
            memcpy(current + used, &record, sizeof record);
            used += sizeof record;
        }
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    (void)subscriber, (void)userdata;
    const char *status = getenv("STANDIN_CUPTI_STATUS");
    listener = callback;
    return status ? (CUptiResult)strtol(status, NULL, 10) : CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    (void)subscriber;
    is_listening = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    *name = "cuLaunchKernel";
    return domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid == LAUNCH_ID
               ? CUPTI_SUCCESS
               : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    (void)subscriber;
    is_listening |= enable && domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid == LAUNCH_ID;
    return CUPTI_SUCCESS;
}

/* Of several readings, the one that was interrupted least. */
static uint64_t ticks_now(uint64_t *ns) {
    uint64_t best = 0, least_ns = UINT64_MAX;
    for (int i = 0; i < 16; i++) {
        uint64_t before_ns = simulation_now_ns(), ticks = read_clock(),
                 took_ns = simulation_now_ns() - before_ns;
        if (took_ns < least_ns)
            best = ticks, least_ns = took_ns, *ns = before_ns + took_ns / 2;
    }
    return best;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    uint64_t later_ns = 0;
    read_clock = funcTimestamp;
    first_ticks = ticks_now(&first_ns);
    nanosleep(&(struct timespec){.tv_nsec = 20L * 1000 * 1000}, NULL);
    uint64_t ticks = ticks_now(&later_ns) - first_ticks;
    ticks_per_ns = (double)ticks / (double)(later_ns - first_ns);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    give_buffer = funcBufferRequested;
    take_buffer = funcBufferCompleted;
    simulation_observe(observe);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    enabled_kinds |= 1ULL << kind;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    enabled_kinds &= ~(1ULL << kind);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    (void)flag;
    pthread_mutex_lock(&lock);
    hand_over();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as the header has it
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(any_record) : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}
