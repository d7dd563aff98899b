#include "timeline/schedule.h"

#include "base/amounts.h"

enum {
    MOST_WAIT_OVERHEAD_NS = 40 * 1000, /* that a wait may take beyond the work without surprising */
    HAND_OVER_NS = 100 * 1000, /* A thread that pauses for longer may have waited for another. */
    QUEUEING_NS = 10 * 1000,   /* what a launch takes when the queue has room */
};

bool call_only_waits(const struct call *call) {
    enum api_class class = call->site->api->class;
    return call_waits(call) && (class == CLASS_SYNC || class == CLASS_POLL ||
                                (call->flags & CALL_QUEUES_WORK && call->subject &&
                                 call->subject <= STAGED_COPY_BYTES));
}

uint64_t call_submitted_ns(const struct call *call, uint64_t start_ns, uint64_t duration_ns) {
    return start_ns + (call_waits(call) && duration_ns > QUEUEING_NS ? QUEUEING_NS : duration_ns);
}

/* Sets `previous` and `is_on_feeder`. */
static void link_calls(struct schedule *schedule) {
    const struct call *calls = schedule->process->calls.items;
    size_t count = schedule->process->calls.count, thread_count = 0;
    for (size_t i = 0; i < count; i++)
        thread_count = calls[i].thread >= thread_count ? calls[i].thread + 1U : thread_count;
    schedule->thread_count = thread_count;
    bool *feeds = NEW_ARRAY(bool, thread_count);
    uint32_t *latest =
        memset(NEW_ARRAY(uint32_t, thread_count), 0xff, thread_count * sizeof *latest);
    for (size_t i = 0; i < count; i++)
        feeds[calls[i].thread] |= (calls[i].flags & CALL_QUEUES_WORK) != 0;

    uint32_t latest_fed = NO_CALL;
    size_t overlaps = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct call *call = &calls[i];
        uint32_t own = latest[call->thread];
        bool has_paused =
            own == NO_CALL || call->start_ns > call_end_ns(&calls[own]) + HAND_OVER_NS;
        bool follows_other = feeds[call->thread] && latest_fed != NO_CALL && latest_fed != own;
        bool takes_over =
            follows_other && has_paused && call_end_ns(&calls[latest_fed]) <= call->start_ns;
        overlaps += follows_other && !takes_over;
        schedule->placed[i].previous = takes_over ? latest_fed : own;
        schedule->placed[i].is_on_feeder = feeds[call->thread];
        latest[call->thread] = i;
        latest_fed = feeds[call->thread] ? i : latest_fed;
    }
    schedule->has_parallel_feeders = overlaps > count / 20;
}

/* The stretches of work that ended in a wait, as the model has them and as they were. */
struct comparison {
    double modelled_ns, real_ns;
    uint64_t unexplained_ns, long_waits;
};

static void place_wait(struct stream_model *model, const struct call *call,
                       struct placed_call *placed, struct comparison *comparison) {
    struct backlog awaited = stream_model_awaited(model, call);
    uint64_t free_ns =
        awaited.until_ns + WAKE_NS > call->start_ns ? awaited.until_ns + WAKE_NS : call->start_ns;
    placed->own_ns = less(call_end_ns(call), free_ns);
    if (call_only_waits(call) && placed->is_on_feeder) {
        bool took_long = call->duration_ns > MOST_WAIT_OVERHEAD_NS;
        if (awaited.until_ns > call->start_ns + MOST_WAIT_OVERHEAD_NS ||
            (took_long && awaited.until_ns > call->start_ns)) {
            comparison->modelled_ns += (double)less(awaited.until_ns, awaited.since_ns);
            comparison->real_ns += (double)less(
                call_end_ns(call),
                awaited.since_ns + WAKE_NS + (call->flags & CALL_QUEUES_WORK ? QUEUEING_NS : 0));
        }
        if (placed->own_ns > MOST_WAIT_OVERHEAD_NS) {
            comparison->unexplained_ns += placed->own_ns - MOST_WAIT_OVERHEAD_NS;
            comparison->long_waits++;
            placed->own_ns = MOST_WAIT_OVERHEAD_NS;
        }
    }
    stream_model_settle(model, call, call_end_ns(call));
}

static void place_work(const struct schedule *schedule, struct stream_model *model,
                       const struct call *call, struct placed_call *placed) {
    struct work work = {.submitted_ns = call_submitted_ns(call, call->start_ns, call->duration_ns)};
    if (call_is_long_copy(call)) {
        uint64_t ready_ns = stream_model_awaited(model, call).until_ns;
        ready_ns = ready_ns > work.submitted_ns ? ready_ns : work.submitted_ns;
        work.duration_ns = less(call_end_ns(call), ready_ns + START_LATENCY_NS + WAKE_NS);
        /* Before a context's first use, the call holds more than the copy. */
        double most_ns = 2 * durations_ns(&schedule->durations, call->site, call->subject);
        work.duration_ns =
            (double)work.duration_ns < most_ns ? work.duration_ns : (uint64_t)most_ns;
    } else {
        double ns = roles_ns(&schedule->durations.roles, call);
        work.duration_ns =
            (uint64_t)(schedule->scale *
                       (ns ? ns : durations_ns(&schedule->durations, call->site, call->subject)));
    }
    const struct device_model *device = model->devices[call_device(call)];
    bool is_crowded =
        device && device->in_flight[(device->queued_count + MAX_IN_FLIGHT / 2) % MAX_IN_FLIGHT] >
                      call->start_ns;
    if (is_crowded && !call_waits(call) && placed->own_ns > QUEUEING_NS)
        placed->own_ns = QUEUEING_NS;
    placed->gpu = stream_model_queue(model, call, work);
}

static struct comparison place_calls(struct schedule *schedule) {
    struct stream_model *model = NEW(struct stream_model);
    struct comparison comparison = {0};
    size_t count = schedule->process->calls.count;
    uint64_t last_end_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const struct call *call = &schedule->process->calls.items[i];
        struct placed_call *placed = &schedule->placed[i];
        placed->mark_ns = call->start_ns > model->done_ns ? call->start_ns : model->done_ns;
        placed->own_ns = call->duration_ns;
        stream_model_await_events(model, call);
        if (call->flags & CALL_QUEUES_WORK)
            place_work(schedule, model, call, placed);
        stream_model_record_events(model, call);
        if (call_waits(call))
            place_wait(model, call, placed, &comparison);
        last_end_ns = call_end_ns(call) > last_end_ns ? call_end_ns(call) : last_end_ns;
    }
    schedule->placed[count].mark_ns = last_end_ns > model->done_ns ? last_end_ns : model->done_ns;
    return comparison;
}

static double sampled_work_ns(const struct schedule *schedule) {
    double ns = 0;
    for (size_t i = 0; i < schedule->process->calls.count; i++)
        ns += (double)(schedule->placed[i].gpu.end_ns - schedule->placed[i].gpu.start_ns);
    return ns;
}

struct schedule schedule_of(const struct process *process) {
    static const double LEAST_SCALE = 0.3, MOST_SCALE = 1.25;
    enum { MANY_WAITS = 8, NOTICEABLE_NS = 5 * 1000 * 1000 };
    struct schedule schedule = {.process = process,
                                .durations = durations_of(process),
                                .scale = 1,
                                .placed = NEW_ARRAY(struct placed_call, process->calls.count + 1)};
    link_calls(&schedule);
    struct comparison comparison = place_calls(&schedule);
    double work_ns = sampled_work_ns(&schedule);

    /* A pair of events can slow the kernel between them, and samples are only samples. */
    double scale =
        comparison.modelled_ns > work_ns / 4 ? comparison.real_ns / comparison.modelled_ns : 1;
    if (scale >= LEAST_SCALE && scale <= MOST_SCALE && scale != 1) {
        schedule.scale = scale;
        comparison = place_calls(&schedule);
    }
    schedule.seems_shared = comparison.long_waits >= MANY_WAITS &&
                            comparison.unexplained_ns > NOTICEABLE_NS &&
                            (double)comparison.unexplained_ns > work_ns / 2;
    return schedule;
}
