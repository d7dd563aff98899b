/* The page's opening picture: for each process, one typical step on the host and on its GPUs. */
#include "render/html/rows.h"

/* The process that the page opens with has the first budget, and the others share the second. */
enum { LEAD_SLICES = 24000, OTHER_SLICES = 48000, LEAST_SLICES_IN_ROW = 100 };

/* The one whose steps the report gives, or else the one with the most calls. NULL if none has any.
 */
static const struct process *lead_process(const struct report *report) {
    if (report->steps.of_loop.count && report->steps.of_loop.items[0]->process->calls.count)
        return report->steps.of_loop.items[0]->process;
    const struct process *lead = NULL;
    FOR_EACH (process, report->run->processes)
        if (process->calls.count > (lead ? lead->calls.count : 0))
            lead = process;
    return lead;
}

static uint64_t covered_ns(const struct track *track) {
    uint64_t ns = 0;
    FOR_EACH (slice, track->slices)
        ns += span_length_ns(slice.span);
    return ns;
}

/* Whether it is among the fullest of its kind. */
static bool has_room(track_list tracks, const uint64_t covered[], size_t index) {
    static const size_t most[] = {[TRACK_STEPS] = 1,
                                  [TRACK_REGIONS] = 4,
                                  [TRACK_THREAD] = 6,
                                  [TRACK_STREAM] = 16,
                                  [TRACK_IDLE] = MAX_MODEL_DEVICES};
    enum track_kind kind = tracks.items[index]->kind;
    size_t fuller = 0;
    for (size_t i = 0; i < tracks.count && fuller < most[kind]; i++)
        fuller += tracks.items[i]->kind == kind &&
                  (covered[i] > covered[index] || (covered[i] == covered[index] && i < index));
    return fuller < most[kind];
}

/* The host's steps are worth a row only where it is well ahead of the GPU. `step` may be NULL. */
static bool host_is_ahead(const struct step_time *step) {
    enum { NOTICEABLE_PART = 10 };
    return step && span_length_ns((struct span){step->on_host.start_ns, step->span.start_ns}) >
                       span_length_ns(step->span) / NOTICEABLE_PART;
}

static json_t *json_picture(struct picture_labels *labels, const struct process *process,
                            size_t most_slices) {
    if (!process->calls.count)
        return json_null();
    const struct report *report = labels->labeller.report;
    const struct timeline *timeline = timelines_get(&report->timelines, process);
    struct step_times times = step_times_of(report, process);
    struct span span = times.typical ? times.typical->span
                       : timeline    ? timeline->window
                                     : span_of_calls(process);
    track_list tracks = tracks_of(report, process, span), drawn = {0};
    uint64_t *covered = NEW_ARRAY(uint64_t, tracks.count), left_out = 0;
    FOR_EACH (track, tracks)
        covered[track_index] = covered_ns(track);
    FOR_EACH (track, tracks) {
        if (track->kind == TRACK_STEPS && !host_is_ahead(times.typical))
            continue;
        if (has_room(tracks, covered, track_index))
            LIST_ADD(drawn, track);
        else
            left_out++;
    }
    json_t *rows = json_array();
    FOR_EACH (track, drawn)
        json_array_append_new(
            rows, html_row(labels, track, span, LEAST_SLICES_IN_ROW + most_slices / drawn.count));
    return json_pack("{so so so sb sb so}", "span_ns", json_count(span_length_ns(span)), "rows",
                     rows, "rows_left_out", json_count(left_out), "has_gpu_time", timeline != NULL,
                     "has_lost_calls", process_shows_loss(process), "steps",
                     html_step_chart(&times));
}

void html_add_pictures(json_t *page, const struct report *report) {
    struct picture_labels labels = {.labeller = labeller_of(report), .list = json_array()};
    const struct process *lead = lead_process(report);
    size_t count = report->run->processes.count;
    json_t *pictures = json_array();
    FOR_EACH (process, report->run->processes) {
        size_t most_slices = process == lead ? LEAD_SLICES : OTHER_SLICES / count;
        json_array_append_new(pictures, json_picture(&labels, process, most_slices));
        if (process == lead)
            json_object_set_new(page, "lead_process", json_count(process_index));
    }
    json_object_set_new(page, "pictures", pictures);
    json_object_set_new(page, "picture_labels", labels.list);
}
