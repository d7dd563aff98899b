#include "timeline/replay.h"

#include <math.h>

#include "base/amounts.h"
#include "timeline/idle.h"

struct replay {
    const struct timeline *timeline;
    const struct edits *fix;
    const struct call *calls;
    const struct placed_call *placed;
    struct stream_model model;
    uint16_t *edits;   /* for each call */
    uint64_t *ends_ns; /* likewise */
    uint64_t *thread_ends_ns;
    double *removed_shares; /* of each kind of gap; NULL if the edits have none */
    uint64_t shim_ns;       /* to take off each gap */
    bool shares_room, is_generous;
};

void edits_add(struct edits *edits, const struct site *site, unsigned edit) {
    uint64_t key = hash_mix(0, (uintptr_t)site);
    unsigned *known = index_get(&edits->by_site, key);
    known = known ? known : index_put(&edits->by_site, key, NEW(unsigned));
    edits->digest += hash_mix(key, *known | edit) - (*known ? hash_mix(key, *known) : 0);
    *known |= edit;
    edits->any |= edit;
}

double edits_work_left(const struct edits *edits, const struct site *site) {
    const double *left = index_get(&edits->work_left, hash_mix(0, (uintptr_t)site));
    return left ? *left : 1;
}

void edits_shorten(struct edits *edits, const struct site *site, double part_left) {
    double *left = NEW(double);
    *left = fmin(part_left, edits_work_left(edits, site));
    edits->digest += hash_bytes((uintptr_t)site, left, sizeof *left);
    index_put(&edits->work_left, hash_mix(0, (uintptr_t)site), left);
    edits_add(edits, site, EDIT_SHORTER);
}

unsigned edits_at(const struct edits *edits, const struct site *site) {
    const unsigned *edit = index_get(&edits->by_site, hash_mix(0, (uintptr_t)site));
    return edit ? *edit : 0;
}

/* A step that has a wait of its own needs none of those that the fix may spare. */
static bool keeps_a_wait(const struct timeline *timeline, const struct edits *edits, size_t step) {
    const struct call *calls = timeline->schedule.process->calls.items;
    const size_t *starts = timeline->steps.starts.items;
    if (!(edits->any & EDIT_SPARES_LAST_WAIT) || !starts)
        return false;
    for (size_t i = starts[step]; i < starts[step + 1]; i++)
        if (call_only_waits(&calls[i]) && timeline->schedule.placed[i].is_on_feeder &&
            !index_get(&edits->by_site, hash_mix(0, (uintptr_t)calls[i].site)))
            return true;
    return false;
}

static uint16_t *edits_by_call(const struct timeline *timeline, const struct edits *edits) {
    const struct call *calls = timeline->schedule.process->calls.items;
    uint16_t *by_call = NEW_ARRAY(uint16_t, timeline->end_call);
    size_t step = steps_in_window(&timeline->steps);
    bool has_spared = false;
    for (size_t i = timeline->end_call; edits->any && i-- > timeline->first_call;) {
        if (step && i < timeline->steps.starts.items[step])
            has_spared = keeps_a_wait(timeline, edits, --step);
        unsigned edit = edits_at(edits, calls[i].site);
        bool is_spared = edit & EDIT_SPARES_LAST_WAIT && call_waits(&calls[i]) && !has_spared;
        has_spared |= is_spared;
        by_call[i] = is_spared ? 0 : (uint16_t)edit;
    }
    return by_call;
}

static uint64_t later(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* These are for a bound. So what is unknown of a gap is taken to be like the rest, and a share is
 * raised by its standard error. */
static double *removed_shares(const struct gaps *gaps, const struct edits *edits) {
    double *shares = NEW_ARRAY(double, gaps->kinds.count);
    FOR_EACH (kind, gaps->kinds) {
        double known = 0, removed = 0;
        FOR_EACH (part, kind->whole) {
            known += part.share;
            removed += !part.is_launching && edits_at(edits, part.site) & EDIT_NO_SAMPLED_TIME
                           ? part.share
                           : 0;
        }
        double share = removed ? fmin(1, removed / known) : 0;
        shares[kind_index] = share + sqrt(share * (1 - share) / (double)kind->samples);
    }
    return shares;
}

/* Fewer launches do not shorten the program's own work between them. */
static uint64_t edited_gap_ns(const struct replay *replay, size_t index, unsigned edit,
                              uint64_t ns) {
    const struct gap_kind *kind = gap_before(&replay->timeline->gaps, index);
    if (ns >= LONG_GAP_NS && edit & EDIT_NO_LONG_GAP)
        return 0;
    double share = ns >= LONG_GAP_NS || !(edit & EDIT_NO_SHORT_GAP) ? 1
                   : kind                                           ? kind->own_share
                                                                    : 0;
    if (kind && replay->removed_shares && index > replay->timeline->first_call)
        share -= replay->removed_shares[kind->number];
    return share > 0 ? (uint64_t)(share * (double)ns) : 0;
}

static uint64_t start_of(const struct replay *replay, size_t index, unsigned edit) {
    const struct call *call = &replay->calls[index];
    uint32_t previous = replay->placed[index].previous;
    if (previous == NO_CALL)
        return call->start_ns;
    uint64_t previous_end_ns = call_end_ns(&replay->calls[previous]);
    uint64_t gap_ns = later(call->start_ns, previous_end_ns) - previous_end_ns;
    gap_ns = edit || replay->removed_shares ? edited_gap_ns(replay, index, edit, gap_ns) : gap_ns;
    gap_ns = later(gap_ns, replay->shim_ns) - replay->shim_ns;
    return later(replay->ends_ns[previous] + gap_ns, replay->thread_ends_ns[call->thread]);
}

static uint64_t work_ns(const struct replay *replay, const struct call *call,
                        const struct placed_call *placed, unsigned edit) {
    uint64_t ns = placed->gpu.end_ns - placed->gpu.start_ns;
    ns += replay->is_generous ? ns * placed->error_permille / 1000 : 0;
    if (edit & EDIT_SHORTER)
        ns = (uint64_t)((double)ns * edits_work_left(replay->fix, call->site));
    if (edit & EDIT_FUSED)
        return later(ns, EMPTY_KERNEL_NS) - EMPTY_KERNEL_NS;
    if (!(edit & EDIT_PINNED))
        return ns;
    uint32_t bus = process_card(call->site->process, call->site->device).bus_bytes_per_us;
    uint64_t pinned_ns = 1000ULL * call->subject / (bus ? bus : MOST_BUS_BYTES_PER_US);
    return pinned_ns && pinned_ns < ns ? pinned_ns : ns;
}

/* Returns when the call ends. */
static uint64_t make_call(struct replay *replay, size_t index, uint64_t start_ns) {
    const struct call *call = &replay->calls[index];
    const struct placed_call *placed = &replay->placed[index];
    unsigned edit = replay->edits[index];
    uint64_t own_ns = edit & EDIT_NO_HOST_TIME ? 0 : placed->own_ns;
    if (edit_makes_launch(edit, call->site) && replay->is_generous)
        edit |= EDIT_NO_WORK;
    else if (edit_makes_launch(edit, call->site))
        own_ns = replay->timeline->launch_ns;
    if (edit & EDIT_UPLOADED && own_ns > GRAPH_LAUNCH_NS)
        own_ns = GRAPH_LAUNCH_NS;
    stream_model_await_events(&replay->model, call);
    if (call->flags & CALL_QUEUES_WORK && !(edit & EDIT_NO_WORK)) {
        if (!(edit & EDIT_FUSED))
            start_ns = later(start_ns, stream_model_room_ns(&replay->model, call));
        stream_model_queue(
            &replay->model, call,
            &(struct work){
                .submitted_ns = call_submitted_ns(call, start_ns,
                                                  call_waits(call) ? call->duration_ns : own_ns),
                .duration_ns = work_ns(replay, call, placed, edit),
                .is_fused = edit & EDIT_FUSED,
                .has_no_barrier = edit & EDIT_NO_BARRIER,
                .shares_room = replay->shares_room && index >= replay->timeline->first_call});
    }
    stream_model_record_events(&replay->model, call);
    if (call_waits(call) && !(edit & EDIT_NO_WAIT))
        start_ns = later(start_ns, stream_model_awaited(&replay->model, call).until_ns + WAKE_NS);
    return start_ns + own_ns;
}

/* The time that the stalls take in a replay. */
struct stalled {
    const struct steady_steps *steps;
    size_t next;
    uint64_t since_ns, ns;
};

static void note_start(struct stalled *stalled, size_t call, uint64_t mark_ns) {
    const struct steady_steps *steps = stalled->steps;
    if (stalled->next < steps->stalls.count &&
        call == steps->starts.items[steps->stalls.items[stalled->next].step + 1]) {
        stalled->ns += less(mark_ns, stalled->since_ns);
        stalled->next++;
    }
    if (stalled->next < steps->stalls.count &&
        call == steps->starts.items[steps->stalls.items[stalled->next].step])
        stalled->since_ns = mark_ns;
}

static struct replayed replay_anew(const struct timeline *timeline, const struct edits *edits) {
    process_take_turn(timeline->schedule.process);
    struct arena_mark mark = arena_mark();
    struct replay *replay = NEW(struct replay);
    replay->timeline = timeline;
    replay->fix = edits;
    replay->calls = timeline->schedule.process->calls.items;
    replay->placed = timeline->schedule.placed;
    replay->edits = edits_by_call(timeline, edits);
    replay->ends_ns = NEW_ARRAY(uint64_t, timeline->end_call);
    replay->thread_ends_ns = NEW_ARRAY(uint64_t, timeline->schedule.thread_count);
    if (edits->any & EDIT_NO_SAMPLED_TIME)
        replay->removed_shares = removed_shares(&timeline->gaps, edits);
    replay->shim_ns = edits->removes_shim ? timeline->shim_ns : 0;
    replay->is_generous = edits->is_generous;
    replay->shares_room = edits->any & EDIT_NO_BARRIER;

    bool has_steps = timeline->steps.starts.count;
    struct span window = {0};
    struct stalled stalled = {.steps = &timeline->steps};
    for (size_t i = 0; i < timeline->end_call; i++) {
        uint64_t start_ns = start_of(replay, i, i == timeline->first_call ? 0 : replay->edits[i]);
        if (i == timeline->first_call) /* Without steps, the window begins with this call's work. */
            window.start_ns = later(start_ns, replay->model.done_ns) +
                              (timeline->window.start_ns - replay->placed[i].mark_ns);
        note_start(&stalled, i, later(start_ns, replay->model.done_ns));
        replay->ends_ns[i] = make_call(replay, i, start_ns);
        replay->thread_ends_ns[replay->calls[i].thread] = replay->ends_ns[i];
    }
    window.end_ns = replay->model.done_ns;
    if (has_steps) /* The next step's first call is as the first step's. */
        window.end_ns = later(window.end_ns, start_of(replay, timeline->end_call,
                                                      replay->edits[timeline->first_call]));
    note_start(&stalled, timeline->end_call, window.end_ns);
    arena_release(mark);
    return (struct replayed){span_length_ns(window), less(span_length_ns(window), stalled.ns)};
}

struct replayed replay_window(const struct timeline *timeline, const struct edits *edits) {
    uint64_t key = hash_mix(edits->digest, 1 + edits->removes_shim + 2U * edits->is_generous);
    struct known_replay *known = &timeline->replays[key % KNOWN_REPLAYS];
    if (known->key != key)
        *known = (struct known_replay){key, replay_anew(timeline, edits)};
    return known->result;
}
