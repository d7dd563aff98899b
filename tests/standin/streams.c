/* The stand-in's streams, events and captures. Work takes no processor: each stream only knows when
 * its last piece will end. Streams overlap freely, but for the legacy stream's barrier. */
#include <pthread.h>
#include <stdlib.h>

#include "simulation.h"

enum { MAX_STREAMS = 4096, HANDLE_PER_THREAD = 2, MODE_GLOBAL = 0, MODE_RELAXED = 2 };
enum { EVENT_DISABLE_TIMING = 2 };
enum { START_LATENCY_NS = 3 * US, EVENT_NS = 1 * US };

struct stream {
    uint64_t free_at_ns;
    bool exists, is_blocking, is_capturing, is_invalidated;
    struct stream *origin; /* of its capture */
    uint64_t captured_ns;
    struct graph *captured; /* its pieces */
    void *graph;            /* that its capture adds to, once there is one */
};

struct event {
    uint64_t time_ns;
    bool has_timing;
    struct stream *capture;
};

/* The first is the legacy stream, which also serves as every thread's own. */
static struct stream streams[MAX_STREAMS] = {{.exists = true, .is_blocking = true}};
static size_t stream_count = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t kernel_ns = 2 * US, work_ns, event_records;
static work_observer *work_is_observed_by;
static _Thread_local int capture_mode = MODE_GLOBAL;

static uint64_t later(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* A test may pass any number for a stream. */
static struct stream *stream_of(void *handle) {
    return (uintptr_t)handle - (uintptr_t)streams < sizeof streams ? handle : streams;
}

static uint64_t ready_at_ns(const struct stream *stream) {
    uint64_t time_ns = later(stream->free_at_ns, stream->is_blocking ? streams[0].free_at_ns : 0);
    for (size_t i = 1; stream == streams && i < stream_count; i++)
        time_ns = later(time_ns, streams[i].is_blocking ? streams[i].free_at_ns : 0);
    return time_ns;
}

static uint64_t queue(void *handle, uint64_t ns) {
    struct stream *stream = stream_of(handle);
    pthread_mutex_lock(&lock);
    if (stream->is_capturing && stream->origin)
        stream->origin->captured_ns += ns;
    else
        stream->free_at_ns =
            later(ready_at_ns(stream), simulation_now_ns() + START_LATENCY_NS) + ns;
    uint64_t end_ns = stream->free_at_ns;
    pthread_mutex_unlock(&lock);
    return end_ns;
}

/* As in global mode, a call that may wait breaks the captures of all threads. */
static int refuse_during_capture(void) {
    int status = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < stream_count && capture_mode != MODE_RELAXED; i++) {
        if (streams[i].is_capturing) {
            streams[i].is_invalidated = true;
            status = CAPTURE_UNSUPPORTED;
        }
    }
    pthread_mutex_unlock(&lock);
    return status;
}

void standin_set_kernel_ns(uint64_t ns) {
    kernel_ns = ns;
}

uint64_t standin_work_ns(void) {
    return work_ns;
}

uint64_t standin_event_records(void) {
    return event_records;
}

void simulation_observe(work_observer *observer) {
    work_is_observed_by = observer;
}

static void run(void *handle, const struct piece pieces[], size_t count, uint64_t ns) {
    struct stream *stream = stream_of(handle);
    struct graph *captured =
        stream->is_capturing && stream->origin ? stream->origin->captured : NULL;
    for (size_t i = 0; captured && i < count && captured->count < MOST_PIECES; i++)
        captured->pieces[captured->count++] = pieces[i];
    work_ns += stream->is_capturing ? 0 : ns;
    uint64_t end_ns = queue(handle, ns);
    if (work_is_observed_by && !stream->is_capturing)
        work_is_observed_by(pieces, count, end_ns - ns);
}

void simulation_queue(void *stream, struct piece piece) {
    run(stream, &piece, 1, piece.ns);
}

void simulation_launch(void *stream, const char *name) {
    simulation_queue(stream, (struct piece){name, kernel_ns});
}

void simulation_run_graph(void *stream, const struct graph *graph) {
    run(stream, graph ? graph->pieces : NULL, graph ? graph->count : 0, graph ? graph->ns : 0);
}

static uint64_t stream_end_ns(void *stream) {
    pthread_mutex_lock(&lock);
    uint64_t time_ns = ready_at_ns(stream_of(stream));
    pthread_mutex_unlock(&lock);
    return time_ns;
}

void simulation_wait_for_stream(void *stream) {
    simulation_spin_until(stream_end_ns(stream));
}

void simulation_wait_for_device(void) {
    uint64_t time_ns = 0;
    for (size_t i = 0; i < stream_count; i++)
        time_ns = later(time_ns, streams[i].free_at_ns);
    simulation_spin_until(time_ns);
}

int cuStreamCreate(void **handle, unsigned flags) {
    simulation_charge(3 * US);
    pthread_mutex_lock(&lock);
    size_t index = 1;
    while (index < stream_count && streams[index].exists)
        index++;
    if (index < MAX_STREAMS) {
        stream_count += index == stream_count;
        streams[index] = (struct stream){
            .exists = true, .is_blocking = !(flags & 1), .captured = streams[index].captured};
        *handle = &streams[index];
    }
    pthread_mutex_unlock(&lock);
    return index < MAX_STREAMS ? 0 : OUT_OF_MEMORY;
}

int cuStreamDestroy_v2(void *stream) {
    simulation_charge(US);
    stream_of(stream)->exists = false;
    return 0;
}

int cuStreamQuery(void *stream) {
    return simulation_now_ns() < stream_end_ns(stream) ? NOT_READY : 0;
}

int cuEventCreate(void **event, unsigned flags) {
    simulation_charge(200);
    struct event *made = *event = calloc(1, sizeof *made);
    if (made)
        made->has_timing = !(flags & EVENT_DISABLE_TIMING);
    return made ? 0 : OUT_OF_MEMORY;
}

int cuEventDestroy_v2(void *event) {
    return simulation_destroy(event, 150);
}

int cuEventRecord(void *event, void *stream) {
    simulation_charge(US);
    event_records++;
    struct event *recorded = event;
    recorded->capture = stream_of(stream)->is_capturing ? stream_of(stream)->origin : NULL;
    if (recorded->capture && recorded->has_timing) /* No test does this, so the shim must have. */
        abort();
    recorded->time_ns = queue(stream, EVENT_NS);
    return 0;
}

int cuEventQuery(void *event) {
    int status = simulation_fault ? simulation_fault : refuse_during_capture();
    return status ? status : simulation_now_ns() < ((struct event *)event)->time_ns ? NOT_READY : 0;
}

int cuEventSynchronize(void *event) {
    simulation_spin_until(((struct event *)event)->time_ns);
    simulation_charge(3 * US);
    return 0;
}

int cuEventElapsedTime(float *ms, void *start, void *end) {
    if (simulation_fault)
        return simulation_fault;
    uint64_t start_ns = ((struct event *)start)->time_ns, end_ns = ((struct event *)end)->time_ns;
    *ms = (float)((double)(int64_t)(end_ns - start_ns) / MS);
    return simulation_now_ns() < later(start_ns, end_ns) ? NOT_READY : 0;
}

int cuStreamWaitEvent(void *handle, void *event, unsigned flags) {
    (void)flags;
    struct stream *stream = stream_of(handle);
    pthread_mutex_lock(&lock);
    stream->free_at_ns = later(stream->free_at_ns, ((struct event *)event)->time_ns);
    struct stream *capture = ((struct event *)event)->capture;
    if (capture && capture->is_capturing)
        stream->is_capturing = true, stream->origin = capture;
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuStreamIsCapturing(void *stream, int *status) {
    *status = stream_of(stream)->is_capturing;
    return 0;
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
    int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return 0;
}

int cuStreamBeginCapture_v2(void *handle, int mode) {
    (void)mode;
    struct stream *stream = stream_of(handle);
    pthread_mutex_lock(&lock);
    stream->is_capturing = true;
    stream->origin = stream;
    stream->is_invalidated = false;
    stream->captured_ns = 0;
    stream->captured = stream->captured ? stream->captured : malloc(sizeof *stream->captured);
    if (stream->captured)
        stream->captured->count = 0;
    stream->graph = NULL;
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuStreamBeginCaptureToGraph(void *handle, void *graph, void *after, void *edges, size_t count,
                                int mode) {
    (void)after, (void)edges, (void)count;
    cuStreamBeginCapture_v2(handle, mode);
    stream_of(handle)->graph = graph;
    return 0;
}

void *standin_graph_of_capture(void *handle) {
    struct stream *stream = stream_of(handle);
    if (!stream->graph)
        simulation_new_graph(&stream->graph, 0);
    return stream->graph;
}

int cuStreamEndCapture(void *handle, void **graph) {
    struct stream *stream = stream_of(handle);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < stream_count; i++)
        streams[i].is_capturing &= streams[i].origin != stream;
    pthread_mutex_unlock(&lock);
    *graph = NULL;
    if (stream->is_invalidated)
        return CAPTURE_INVALIDATED;
    if (!(*graph = standin_graph_of_capture(handle)))
        return OUT_OF_MEMORY;
    struct graph *made = *graph;
    made->ns += stream->captured_ns;
    for (size_t i = 0; stream->captured && i < stream->captured->count && made->count < MOST_PIECES;
         i++)
        made->pieces[made->count++] = stream->captured->pieces[i];
    return 0;
}

int cuStreamSynchronize(void *stream) {
    if (simulation_fault)
        return simulation_fault;
    if (stream_of(stream)->is_capturing)
        return refuse_during_capture();
    simulation_wait_for_stream(stream);
    simulation_charge(5 * US);
    return 0;
}
