/* The recent calls of each process, and their modelled work, as a trace for ui.perfetto.dev. */
#include "base/fail.h"
#include "base/progress.h"
#include "base/text.h"
#include "phrases/summary.h"
#include "render/perfetto/packets.h"
#include "render/renderer.h"
#include "render/slice_labels.h"

/* Writes one process. */
struct writer {
    struct labeller *labeller;
    const struct process *process;
    struct sequence sequence;
    uint64_t track;
    uint64_t start_ns; /* of the process, from that of the run */
};

static void add_call_facts(struct event_argument *arguments, const struct call *call) {
    enum api_class class = call->site->api->class;
    bool has_size = api_copies(class) || call->site->api->effect == EFFECT_FILL;
    if (call->flags & CALL_QUEUES_WORK && (has_size || class == CLASS_LAUNCH) &&
        call->subject < UINT32_MAX) /* The ring holds no larger number. */
        arguments[0] =
            (struct event_argument){has_size ? "bytes" : "blocks", .number = call->subject};
    if (call->flags & (CALL_FAILED | CALL_CAPTURED))
        arguments[1] = (struct event_argument){
            "outcome", .text = call->flags & CALL_FAILED ? "failed" : "captured in a graph"};
}

static void write_slice(struct writer *writer, const struct track *track, uint64_t track_id,
                        struct slice slice) {
    static const char *const categories[] = {"step", "region", "call", "work", "idle"};
    static const char *const details[] = {NULL, NULL, "work", "kernel", "cause"};
    enum { LABEL_ARGUMENTS = 5 };
    const struct report *report = writer->labeller->report;
    struct slice_label label = slice_label(writer->labeller, track->kind, slice);
    const struct finding *finding =
        label.finding ? report->findings.items[label.finding - 1] : NULL;
    struct track_event event = {
        .track = track_id,
        .start_ns = writer->start_ns + slice.span.start_ns,
        .end_ns = writer->start_ns + slice.span.end_ns,
        .category = categories[track->kind],
        .name = label.name,
        .arguments = {{details[track->kind], .text = label.detail},
                      {"line", .text = label.line},
                      {"source", .text = label.code},
                      {"finding", .text = finding ? finding->rule->name : NULL},
                      {"timing", .text = track_is_estimated(track) ? "estimated" : NULL}}};
    if (track->kind == TRACK_THREAD || track->kind == TRACK_STREAM) {
        add_call_facts(event.arguments + LABEL_ARGUMENTS, slice.call);
        if (slice.call->flags & CALL_QUEUES_WORK &&
            timelines_get(&report->timelines, writer->process))
            *(track->kind == TRACK_THREAD ? &event.arrow_from : &event.arrow_to) =
                (uint32_t)(slice.call - writer->process->calls.items) + 1;
    }
    perfetto_event(&writer->sequence, &event);
}

static void write_track(struct writer *writer, const struct track *track) {
    const char *name =
        track_is_estimated(track) ? arena_format("%s (estimated)", track->name) : track->name;
    uint64_t id = perfetto_track(&writer->sequence, writer->track, name);
    FOR_EACH (slice, track->slices)
        write_slice(writer, track, id, slice);
}

/* It begins with the calls. Changes that came earlier only give its first value. */
static void write_memory(struct writer *writer, const struct space *space) {
    const struct process *process = writer->process;
    uint64_t first_ns = span_of_calls(process).start_ns, from_ns = first_ns + process->skipped_ns;
    uint64_t counter = perfetto_byte_counter(
        &writer->sequence, writer->track, arena_format("Memory held on device %d", space->device));
    const struct level *earlier = NULL;
    size_t i = 0;
    for (; i < process->levels.count && process->levels.items[i].start_ns < from_ns; i++)
        earlier =
            process->levels.items[i].device == space->device ? &process->levels.items[i] : earlier;
    if (earlier)
        perfetto_count(&writer->sequence, counter, writer->start_ns + first_ns,
                       earlier->live_bytes);
    for (; i < process->levels.count; i++) {
        struct level level = process->levels.items[i];
        if (level.device == space->device)
            perfetto_count(&writer->sequence, counter,
                           writer->start_ns + level.start_ns - process->skipped_ns,
                           level.live_bytes);
    }
}

/* `notes`, and what the trace lacks of a process. */
static string_list with_omissions(string_list notes, const struct process *process) {
    if (!(process->features & FEATURE_TIMELINE))
        LIST_ADD(notes, "no calls: the profile is from a cudaspy that kept only their totals");
    if (process_shows_loss(process))
        LIST_ADD(notes, arena_format("the profile keeps only the last %s",
                                     text_amount(process->calls.count, "call")));
    bool has_lost_entries = false;
    FOR_EACH (region, process->regions)
        has_lost_entries |= region->entries > RECENT_ENTRIES;
    if (has_lost_entries)
        LIST_ADD(notes, arena_format("the profile keeps only the last %d entries of each region",
                                     RECENT_ENTRIES));
    return notes;
}

/* The notes share the time of the calls, so that they can be read when the trace opens. */
static void write_notes(struct writer *writer, string_list notes) {
    if (!notes.count)
        return;
    struct span span = span_of_calls(writer->process);
    uint64_t track = perfetto_track(&writer->sequence, writer->track, "About");
    uint64_t each_ns = span_length_ns(span) / notes.count;
    FOR_EACH (note, notes) {
        uint64_t start_ns = writer->start_ns + span.start_ns + note_index * each_ns;
        perfetto_event(&writer->sequence,
                       &(struct track_event){track, start_ns, start_ns + each_ns, "note",
                                             .name = text_printable(note)});
    }
}

/* Perfetto takes processes with one pid for one. Those on two hosts, or before and after an exec,
 * are moved apart by more than the largest pid. */
static int distinct_pid(struct index *uses, int pid) {
    enum { APART = 10 * 1000 * 1000, MOST_USES = INT32_MAX / APART };
    uint64_t *earlier = index_number(uses, hash_mix(0, (uint64_t)pid));
    return pid % APART + APART * (int)((*earlier)++ % MOST_USES);
}

static void write_process(struct writer *writer, int pid, string_list notices) {
    enum { COMMAND_WIDTH = 80 };
    const struct report *report = writer->labeller->report;
    const struct process *process = writer->process;
    /* The tracks of a full ring are large. The labels outlive them, and so come first. */
    FOR_EACH (site, process->sites)
        labeller_learn(writer->labeller, site);
    FOR_EACH (site, report->host.sites)
        if (site->process == process)
            labeller_learn(writer->labeller, site);
    struct arena_mark mark = arena_mark();
    const char *name = arena_format("%s%s: %s", report->is_simulated ? "[simulated] " : "",
                                    text_printable(process_label(process)),
                                    phrase_command(process, COMMAND_WIDTH));
    writer->track = perfetto_process(&writer->sequence, pid, name);
    write_notes(writer, with_omissions(notices, process));
    track_list tracks = tracks_of(report, process, ALL_TIME);
    FOR_EACH (track, tracks)
        write_track(writer, track);
    FOR_EACH (space, process->spaces)
        write_memory(writer, space);
    arena_release(mark);
}

void render_perfetto(struct output *out, const struct report *report) {
    struct labeller labeller = labeller_of(report);
    process_list processes = processes_by_start(run_processes(report->run));
    struct index pids = {0};
    size_t calls = 0;
    FOR_EACH (process, processes) {
        progress_show("writing process", process_index + 1, processes.count);
        process_take_turn(process);
        struct writer writer = {.labeller = &labeller,
                                .process = process,
                                .sequence = {.file = out->file, .id = (uint32_t)process_index + 1},
                                .start_ns =
                                    process->start_unix_ns - processes.items[0]->start_unix_ns};
        write_process(&writer, distinct_pid(&pids, process->pid),
                      process_index ? (string_list){0} : phrase_notices(report));
        calls += process->calls.count;
    }
    if (!calls)
        complain("warning: the trace has no calls, because %s",
                 report->run->recent.asked_ns ? "the profiles hold none from that time"
                                              : "the profiles hold only totals");
}
