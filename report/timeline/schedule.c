#include "timeline/schedule.h"

#include <math.h>
#include <stdlib.h>

#include "base/amounts.h"
#include "base/fail.h"
#include "timeline/pairs.h"

/* A thread that pauses for longer may have waited for another. */
enum { HAND_OVER_NS = 100 * 1000 };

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

struct activities activities_of(const struct process *process, const struct call *call,
                                size_t *next) {
    const struct activity *all = process->activities.items;
    uint64_t start_ns = call->start_ns + process->skipped_ns;
    while (*next < process->activities.count && all[*next].call_start_ns < start_ns)
        ++*next;
    struct activities own = {0};
    for (size_t i = *next; i < process->activities.count && all[i].call_start_ns == start_ns; i++)
        if (all[i].thread == call->thread && !own.count++)
            own.items = &all[i];
    return own;
}

/* What a pass does to the durations of work that ended in a wait, where the two disagree. */
enum fitting { FIT_NOTHING, FIT_WITHIN_SAMPLES, FIT_ALL };

/* One pass over the calls. */
struct placer {
    struct schedule *schedule;
    struct stream_model *model;
    struct duration *durations; /* for each call */
    enum fitting fitting;
    size_t next_activity;

    /* The stretches of work that ended in a wait, as the model has them and as they were. */
    double modelled_ns, real_ns, work_ns, varying_ns;
    uint64_t unexplained_ns, waits, long_waits;
    bool has_fitted;
};

/* The latest work before this call that the wait was for, since the host's previous wait; or else
 * NO_CALL. */
static uint32_t awaited_before(const struct placer *placer, uint32_t index, const struct call *wait,
                               uint64_t until_ns) {
    const struct call *calls = placer->schedule->process->calls.items;
    const struct placed_call *placed = placer->schedule->placed;
    while ((index = placed[index].previous) != NO_CALL && !call_waits(&calls[index]))
        if (calls[index].flags & CALL_QUEUES_WORK && !placed[index].is_measured &&
            call_device(&calls[index]) == call_device(wait) &&
            placed[index].gpu.end_ns <= until_ns &&
            (call_waits(wait) != WAITS_FOR_STREAM || call_stream_kind(wait) == STREAM_LEGACY ||
             calls[index].stream == wait->stream))
            return index;
    return NO_CALL;
}

static double room_ns(const struct placer *placer, struct duration duration, bool must_grow) {
    return placer->fitting == FIT_ALL ? (must_grow ? duration.ns : 0)
           : must_grow                ? 1.1 * (duration.most_ns - duration.ns)
                                      : duration.ns - duration.least_ns;
}

/* A wait that lasted shows when the work before it ended, and any wait that it had ended by then.
 */
static void fit_to_wait(struct placer *placer, uint32_t index, struct backlog awaited,
                        uint64_t ended_ns) {
    const struct call *wait = &placer->schedule->process->calls.items[index];
    double missing_ns = (double)ended_ns - (double)awaited.until_ns, all_room_ns = 0;
    bool has_lasted = wait->duration_ns > MOST_WAIT_OVERHEAD_NS, must_grow = missing_ns > 0;
    bool agrees = fabs(missing_ns) < (must_grow ? MOST_WAIT_OVERHEAD_NS : WAKE_NS) +
                                         (double)less(awaited.until_ns, awaited.since_ns) / 20;
    for (uint32_t i = index; (i = awaited_before(placer, i, wait, awaited.until_ns)) != NO_CALL;) {
        all_room_ns += fmax(0, room_ns(placer, placer->durations[i], must_grow));
        if (has_lasted && agrees && placer->schedule->placed[i].gpu.start_ns >= awaited.since_ns)
            placer->durations[i].scatter_ns = 0;
    }
    if (!placer->fitting || agrees || !all_room_ns || (must_grow && !has_lasted))
        return;
    double share = placer->fitting == FIT_ALL ? missing_ns / all_room_ns
                                              : fmax(-1, fmin(1, missing_ns / all_room_ns));
    for (uint32_t i = index; (i = awaited_before(placer, i, wait, awaited.until_ns)) != NO_CALL;)
        placer->durations[i].ns +=
            (float)(share * fmax(0, room_ns(placer, placer->durations[i], must_grow)));
    placer->has_fitted = true;
}

static void place_wait(struct placer *placer, uint32_t index) {
    const struct call *call = &placer->schedule->process->calls.items[index];
    struct placed_call *placed = &placer->schedule->placed[index];
    struct backlog awaited = stream_model_awaited(placer->model, call);
    uint64_t free_ns =
        awaited.until_ns + WAKE_NS > call->start_ns ? awaited.until_ns + WAKE_NS : call->start_ns;
    placed->own_ns = less(call_end_ns(call), free_ns);
    if (call_only_waits(call) && placed->is_on_feeder) {
        bool took_long = call->duration_ns > MOST_WAIT_OVERHEAD_NS;
        uint64_t ended_ns =
            less(call_end_ns(call), WAKE_NS + (call->flags & CALL_QUEUES_WORK ? QUEUEING_NS : 0));
        if (awaited.until_ns > call->start_ns + MOST_WAIT_OVERHEAD_NS ||
            (took_long && awaited.until_ns > call->start_ns)) {
            placer->modelled_ns += (double)less(awaited.until_ns, awaited.since_ns);
            placer->real_ns += (double)less(ended_ns, awaited.since_ns);
        }
        fit_to_wait(placer, index, awaited, ended_ns);
        placer->waits++;
        if (placed->own_ns > MOST_WAIT_OVERHEAD_NS) {
            placer->unexplained_ns += placed->own_ns - MOST_WAIT_OVERHEAD_NS;
            placer->long_waits++;
            placed->own_ns = MOST_WAIT_OVERHEAD_NS;
        }
    }
    stream_model_settle(placer->model, call, call_end_ns(call));
}

/* Work that could have begun long before it did had to wait for another process. */
static void take_measured(struct placer *placer, const struct call *call, struct activities own,
                          struct work *work) {
    const struct device_model *device = placer->model->devices[call_device(call)];
    uint64_t end_ns = 0, ready_ns = call_end_ns(call);
    FOR_EACH (activity, own)
        raise_to(&end_ns, activity.end_ns);
    work->start_ns = own.items->start_ns - placer->schedule->process->skipped_ns;
    work->duration_ns = end_ns - own.items->start_ns;
    raise_to(&ready_ns, device ? device->all.until_ns : 0);
    raise_to(&ready_ns, stream_model_awaited(placer->model, call).until_ns);
    if (work->start_ns > ready_ns + SHORTEST_TURN_NS)
        placer->unexplained_ns += work->start_ns - ready_ns, placer->long_waits++;
}

static void place_work(struct placer *placer, size_t index) {
    const struct call *call = &placer->schedule->process->calls.items[index];
    struct placed_call *placed = &placer->schedule->placed[index];
    struct duration duration = placer->durations[index];
    struct work work = {call_submitted_ns(call, call->start_ns, call->duration_ns),
                        .duration_ns = (uint64_t)duration.ns};
    struct activities own = activities_of(placer->schedule->process, call, &placer->next_activity);
    if ((placed->is_measured = own.count)) {
        take_measured(placer, call, own, &work);
    } else if (call_is_long_copy(call)) {
        uint64_t ready_ns = stream_model_awaited(placer->model, call).until_ns;
        raise_to(&ready_ns, work.submitted_ns);
        double ns = (double)less(call_end_ns(call), ready_ns + START_LATENCY_NS + WAKE_NS);
        ns = call->flags & CALL_PAGEABLE ? staged_copy_ns(call->site, call->subject, ns) : ns;
        /* Before a context's first use, the call holds more than the copy. */
        work.duration_ns = (uint64_t)fmin(ns, 2 * duration.most_ns);
        placer->durations[index].scatter_ns = 0;
    }
    const struct device_model *device = placer->model->devices[call_device(call)];
    bool is_crowded =
        device && device->in_flight[(device->queued_count + MAX_IN_FLIGHT / 2) % MAX_IN_FLIGHT] >
                      call->start_ns;
    if (is_crowded && !call_waits(call) && placed->own_ns > QUEUEING_NS)
        placed->own_ns = QUEUEING_NS;
    placed->gpu = stream_model_queue(placer->model, call, &work);
    placer->work_ns += (double)work.duration_ns;
    placer->varying_ns += duration.most_ns > duration.least_ns ? (double)work.duration_ns : 0;
}

static struct placer place_calls(struct schedule *schedule, struct duration durations[],
                                 enum fitting fitting) {
    struct arena_mark mark = arena_mark();
    struct placer placer = {schedule, NEW(struct stream_model), durations, .fitting = fitting};
    size_t count = schedule->process->calls.count;
    uint64_t last_end_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct call *call = &schedule->process->calls.items[i];
        struct placed_call *placed = &schedule->placed[i];
        placed->mark_ns =
            call->start_ns > placer.model->done_ns ? call->start_ns : placer.model->done_ns;
        placed->own_ns = call->duration_ns;
        stream_model_await_events(placer.model, call);
        if (call->flags & CALL_QUEUES_WORK)
            place_work(&placer, i);
        stream_model_record_events(placer.model, call);
        if (call_waits(call))
            place_wait(&placer, i);
        raise_to(&last_end_ns, call_end_ns(call));
    }
    raise_to(&last_end_ns, placer.model->done_ns);
    schedule->placed[count].mark_ns = last_end_ns;
    arena_release(mark);
    return placer;
}

/* Longer work may fill a gap before it delays the wait, so that takes a few passes. The last one
 * changes nothing. */
static struct placer fit_calls(struct schedule *schedule, struct duration durations[],
                               enum fitting fitting) {
    enum { MOST_FITS = 2 };
    for (int pass = 0;; pass++) {
        struct placer placer =
            place_calls(schedule, durations, pass < MOST_FITS ? fitting : FIT_NOTHING);
        if (!placer.has_fitted)
            return placer;
    }
}

static bool has_unexplained_waits(struct placer placer) {
    enum { MANY_WAITS = 8, NOTICEABLE_NS = 5 * 1000 * 1000 };
    return placer.long_waits >= MANY_WAITS && placer.unexplained_ns > NOTICEABLE_NS &&
           (double)placer.unexplained_ns > placer.work_ns / 2;
}

/* If every sample waits for another process's turn, none of them stands out. The waits do. */
static bool nearly_all_waits_hold_a_turn(struct placer placer) {
    return has_unexplained_waits(placer) && 10 * placer.long_waits > 9 * placer.waits &&
           placer.unexplained_ns > placer.waits * SHORTEST_TURN_NS;
}

/* A pair of events can slow the kernel between them, which all work shares alike. */
static double common_scale(struct placer placer) {
    static const double LEAST_SCALE = 0.3, MOST_SCALE = 1.25, SLIGHT = 0.1;
    double scale =
        placer.modelled_ns > placer.work_ns / 4 ? placer.real_ns / placer.modelled_ns : 1;
    bool may_be_chance = placer.varying_ns > placer.work_ns / 5 && fabs(scale - 1) > SLIGHT;
    return scale >= LEAST_SCALE && scale <= MOST_SCALE && !may_be_chance &&
                   !placer.schedule->process->activities.count
               ? scale
               : 1;
}

static void note_errors(struct schedule *schedule, const struct duration durations[]) {
    for (size_t i = 0; i < schedule->process->calls.count; i++) {
        struct placed_call *placed = &schedule->placed[i];
        double ns = (double)span_length_ns(placed->gpu),
               error_ns = durations[i].bias_ns + durations[i].scatter_ns;
        placed->error_permille =
            ns && !placed->is_measured ? (uint16_t)ceil(1000 * fmin(1, error_ns / ns)) : 0;
    }
}

struct schedule schedule_of(const struct process *process) {
    struct schedule schedule = {.process = process,
                                .durations = durations_of(process),
                                .placed = NEW_ARRAY(struct placed_call, process->calls.count + 1)};
    /* These are as large as the ring, and the arena would keep them. */
    struct duration *durations = calloc(process->calls.count + 1, sizeof *durations);
    if (!durations)
        fail("out of memory");
    FOR_EACH (call, process->calls)
        if (call.flags & CALL_QUEUES_WORK)
            durations[call_index] =
                duration_of(&schedule.durations, &process->calls.items[call_index]);
    link_calls(&schedule);
    struct placer placer = place_calls(&schedule, durations, FIT_NOTHING);
    schedule.scale = common_scale(placer);
    for (size_t i = 0; i < process->calls.count; i++) {
        durations[i].ns *= (float)schedule.scale;
        durations[i].least_ns *= (float)schedule.scale;
        durations[i].most_ns *= (float)schedule.scale;
    }
    enum sharing sharing = schedule.durations.sharing;
    if (schedule.scale != 1 || placer.varying_ns)
        placer =
            fit_calls(&schedule, durations, sharing == SHARED ? FIT_NOTHING : FIT_WITHIN_SAMPLES);
    if (sharing == NOT_SHARED && nearly_all_waits_hold_a_turn(placer))
        sharing = SHARING_UNKNOWN;
    /* With the GPU to itself and a host that wakes in time, the work took the time that the waits
     * show, though no sample did. */
    bool wakes_late =
        4 * schedule.durations.late_wake_ns * (double)placer.waits > (double)placer.unexplained_ns;
    if (sharing == NOT_SHARED && !wakes_late && has_unexplained_waits(placer)) {
        placer = fit_calls(&schedule, durations, FIT_ALL);
        /* Where nothing shows when the host woke, that is a guess. */
        for (size_t i = 0; isnan(schedule.durations.late_wake_ns) && i < process->calls.count; i++)
            durations[i].bias_ns += fmaxf(0, durations[i].ns - durations[i].most_ns);
    }
    schedule.seems_shared =
        sharing == SHARED || (sharing == SHARING_UNKNOWN && has_unexplained_waits(placer));
    note_errors(&schedule, durations);
    free(durations);
    return schedule;
}
