#include "analysis/tracks.h"

#include "analysis/step_times.h"
#include "base/text.h"

struct sorter {
    struct span wanted;
    track_list tracks;
    struct index by_key;
};

/* `like` says which track. Returns that, or NULL if the slice is not wanted. */
static struct track *add_slice(struct sorter *sorter, struct track like, struct slice slice) {
    if (!spans_meet(slice.span, sorter->wanted))
        return NULL;
    uint64_t key = hash_mix(hash_mix(like.kind, (uint64_t)like.device), like.number);
    struct track *track = index_get(&sorter->by_key, key);
    if (!track) {
        track = index_put(&sorter->by_key, key, memcpy(NEW(struct track), &like, sizeof like));
        LIST_ADD(sorter->tracks, track);
    }
    LIST_ADD(track->slices, slice);
    return track;
}

static void add_steps(struct sorter *sorter, struct step_times times) {
    FOR_EACH (step, times.recent) {
        if (!spans_meet(step.on_host, sorter->wanted))
            continue;
        const char *name = arena_format("step %s%s", text_count(step.number),
                                        step.number <= times.warm_up ? " (warm-up)" : "");
        add_slice(sorter, (struct track){.kind = TRACK_STEPS},
                  (struct slice){step.on_host, .name = name});
    }
}

static void add_regions(struct sorter *sorter, const struct process *process) {
    FOR_EACH (region, process->regions)
        FOR_EACH (entry, region->recent)
            add_slice(sorter, (struct track){.kind = TRACK_REGIONS},
                      (struct slice){{entry.start_ns, entry.end_ns}, .name = region->name});
}

static void add_work(struct sorter *sorter, const struct call *call, struct span gpu) {
    struct track like = {TRACK_STREAM, (int)call_device(call), .number = call->stream};
    struct track *track = add_slice(sorter, like, (struct slice){gpu, .call = call});
    if (track && !track->name)
        track->name = call_stream_kind(call) == STREAM_LEGACY
                          ? arena_format("GPU %d default stream", like.device)
                      : call->stream ? arena_format("GPU %d stream %u", like.device, like.number)
                                     : arena_format("GPU %d unknown stream", like.device);
}

/* The threads are numbered by their first calls. `timeline` may be NULL. */
static void add_calls(struct sorter *sorter, const struct process *process,
                      const struct timeline *timeline) {
    struct index numbers = {0};
    for (size_t i = 0; i < process->calls.count; i++) {
        const struct call *call = &process->calls.items[i];
        uint64_t *number = index_number(&numbers, hash_mix(0, call->thread));
        *number = *number ? *number : numbers.map.count;
        add_slice(sorter, (struct track){TRACK_THREAD, .number = (unsigned)*number},
                  (struct slice){{call->start_ns, call_end_ns(call)}, .call = call});
        if (timeline && call->flags & CALL_QUEUES_WORK)
            add_work(sorter, call, timeline->schedule.placed[i].gpu);
    }
}

static void add_idle(struct sorter *sorter, const struct timeline *timeline) {
    idle_stretch_list stretches = idle_stretches_in(timeline, sorter->wanted);
    FOR_EACH (stretch, stretches)
        add_slice(sorter, (struct track){TRACK_IDLE, .device = stretch.device},
                  (struct slice){stretch.span, .idle = &stretches.items[stretch_index]});
}

static const char *name_of(const struct track *track) {
    return track->kind == TRACK_STEPS     ? "Steps"
           : track->kind == TRACK_REGIONS ? "Regions"
           : track->kind == TRACK_THREAD  ? arena_format("CPU thread %u", track->number)
           : track->kind == TRACK_IDLE    ? arena_format("GPU %d idle", track->device)
                                          : track->name;
}

/* The host's, and then each device's. */
static int in_drawing_order(const void *left, const void *right) {
    const struct track *a = *(struct track *const *)left, *b = *(struct track *const *)right;
    return a->device != b->device ? ORDER(a->device, b->device)
           : a->kind != b->kind   ? ORDER(a->kind, b->kind)
                                  : ORDER(a->number, b->number);
}

static int outermost_first(const void *left, const void *right) {
    struct span a = ((const struct slice *)left)->span, b = ((const struct slice *)right)->span;
    return a.start_ns != b.start_ns ? ORDER(a.start_ns, b.start_ns) : ORDER(b.end_ns, a.end_ns);
}

/* Where a wait showed the model that work was over sooner than its samples say, the stream's next
 * work begins too early for it. */
static void cut_overlaps(slice_list slices) {
    for (size_t i = 1; i < slices.count; i++)
        if (slices.items[i - 1].span.end_ns > slices.items[i].span.start_ns)
            slices.items[i - 1].span.end_ns = slices.items[i].span.start_ns;
}

/* Leaves the track the slices that fit one after another, and returns the others. */
static slice_list take_overlaps(struct track *track) {
    slice_list all = track->slices, others = {0};
    size_t kept = 0;
    FOR_EACH (slice, all) {
        if (kept && slice.span.start_ns < all.items[kept - 1].span.end_ns)
            LIST_ADD(others, slice);
        else
            all.items[kept++] = slice;
    }
    track->slices.count = kept;
    return others;
}

track_list tracks_of(const struct report *report, const struct process *process,
                     struct span wanted) {
    const struct timeline *timeline = timelines_get(&report->timelines, process);
    struct sorter sorter = {.wanted = wanted};
    add_steps(&sorter, step_times_of(report, process));
    add_regions(&sorter, process);
    add_calls(&sorter, process, timeline);
    if (timeline)
        add_idle(&sorter, timeline);
    LIST_SORT(sorter.tracks, in_drawing_order);

    track_list rows = {0};
    FOR_EACH (track, sorter.tracks) {
        track->name = name_of(track);
        LIST_SORT(track->slices, outermost_first);
        if (track->kind == TRACK_STREAM)
            cut_overlaps(track->slices);
        while (track->slices.count) {
            struct track *row = memcpy(NEW(struct track), track, sizeof *track);
            track->slices = take_overlaps(row);
            LIST_ADD(rows, row);
        }
    }
    return rows;
}

struct span span_of_calls(const struct process *process) {
    if (!process->calls.count)
        return (struct span){0, process->wall_ns};
    struct span span = {process->calls.items[0].start_ns, 0};
    FOR_EACH (call, process->calls)
        span.end_ns = call_end_ns(&call) > span.end_ns ? call_end_ns(&call) : span.end_ns;
    return span;
}
