/* The page's findings: the sentences of the other formats, and the source around each place. */
#include "frames/source.h"
#include "phrases/finding.h"
#include "render/html/data.h"

enum { CONTEXT_LINES = 2, MAX_LINE_WIDTH = 200, MAX_CALLERS = 10, TAB_WIDTH = 4 };

static json_t *json_source_line(const char *line) {
    size_t tabs = strspn(line, "\t");
    const char *spaced = arena_format("%*s%s", (int)tabs * TAB_WIDTH, "", line + tabs);
    return json_text(text_shorten(text_printable(spaced), MAX_LINE_WIDTH));
}

/* `frame` may be NULL, and its source absent: the caption then stands alone. */
static void add_place(json_t *places, const char *caption, const struct frame *frame,
                      const struct process *process) {
    const struct source *source = frame ? source_of(frame, process) : NULL;
    json_t *lines = json_array();
    size_t line = source ? frame->line : 0, first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    for (size_t n = first; source && n <= line + CONTEXT_LINES && n <= source->lines.count; n++)
        json_array_append_new(lines, json_source_line(source->lines.items[n - 1]));
    json_array_append_new(places,
                          json_pack("{so so so so}", "caption", html_text(caption), "first",
                                    json_count(first), "line", json_count(line), "lines", lines));
}

static json_t *json_places(const struct finding *finding) {
    const struct trace *trace = finding->trace;
    const struct process *process = finding->process;
    bool is_users = trace->site->origin == ORIGIN_USER;
    json_t *places = json_array();
    if (finding->gap_start)
        add_place(places, phrase_gap_start(finding, phrase_frame),
                  trace_location(finding->gap_start), process);
    add_place(places,
              arena_format("%s %s%s", finding->kernel ? "at" : "called at",
                           phrase_frame(trace->site), is_users ? "" : ", a dependency"),
              trace->site, process);
    if (!is_users && trace->python && trace->python != trace->user && trace->python != trace->site)
        add_place(places, arena_format("through %s", phrase_frame(trace->python)), trace->python,
                  process);
    if (!is_users && trace->user)
        add_place(places, arena_format("from your code at %s", phrase_frame(trace->user)),
                  trace->user, process);
    if (phrase_backward_call(trace, phrase_frame))
        add_place(places, phrase_backward_call(trace, phrase_frame), trace->backward_call, process);
    if (phrase_repetition(finding))
        add_place(places, phrase_repetition(finding), finding->repetition.loop, process);
    const char *library_loop = phrase_library_loop(finding, phrase_frame);
    if (library_loop)
        add_place(places, library_loop, finding->library_loop, process);
    return places;
}

static json_t *json_callers(const struct finding *finding) {
    json_t *lines = json_array();
    FOR_EACH (caller, finding->callers) {
        if (caller_index == MAX_CALLERS) {
            json_array_append_new(
                lines, json_text(arena_format("%zu more", finding->callers.count - MAX_CALLERS)));
            break;
        }
        json_array_append_new(
            lines,
            html_text(arena_format("%s, %s from %s", text_amount(caller.calls, "call"),
                                   text_duration(caller.total_ns), phrase_frame(caller.frame))));
    }
    return lines;
}

static json_t *json_stack(const struct trace *trace) {
    json_t *frames = json_array();
    FOR_EACH (frame, trace->frames)
        json_array_append_new(frames, json_pack("[ob]", html_text(phrase_frame(&frame)),
                                                frame.origin == ORIGIN_USER));
    return frames;
}

/* Keyed by a process's place in the run, as a pid can recur: after exec, or on two hosts. */
static json_t *json_calls_by_process(const struct finding *finding, const struct run *run) {
    struct index calls = {0};
    FOR_EACH (site, finding->sites) {
        uint64_t *count = index_number(&calls, hash_mix(0, (uintptr_t)site->process));
        *count += site->calls;
    }
    for (size_t i = 0; finding->extent && i < finding->processes.count; i++)
        *index_number(&calls, hash_mix(0, (uintptr_t)finding->processes.items[i])) = 0;
    if (finding->kernel)
        *index_number(&calls, hash_mix(0, (uintptr_t)finding->process)) = finding->calls;
    json_t *counts = json_object();
    FOR_EACH (process, run->processes) {
        const uint64_t *count = index_get(&calls, hash_mix(0, (uintptr_t)process));
        if (count)
            json_object_set_new(counts, arena_format("%zu", process_index), json_count(*count));
    }
    return counts;
}

/* clang-format off */

void html_add_findings(json_t *page, const struct report *report) {
    json_t *findings = json_array();
    FOR_EACH (finding, report->findings) {
        json_array_append_new(findings, json_pack("{ss ss ss so so so so so so so so so so so}",
            "rule", finding->rule->name,
            "severity", severity_names[finding->severity],
            "fingerprint", finding->fingerprint,
            "headline", html_text(finding->headline),
            "standing", html_text(phrase_baseline_state(finding)),
            "location", html_text(phrase_frame(finding_location(finding))),
            "cost", html_text(phrase_cost(finding)),
            "evidence", html_text(finding->evidence),
            "advice", html_text(finding->advice),
            "saving", html_text(phrase_saving(finding)),
            "places", json_places(finding),
            "callers", json_callers(finding),
            "stack", json_stack(finding->trace),
            "calls_by_process", json_calls_by_process(finding, report->run)));
    }
    json_object_set_new(page, "findings", findings);
}

/* clang-format on */
