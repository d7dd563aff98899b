/* What the page says of the whole run: the GPU's time, failed calls and the costliest lines. */
#include "render/failure_phrases.h"
#include "render/gpu_phrases.h"
#include "render/graph_tables.h"
#include "render/html_data.h"

enum { MAX_IDLE_CAUSES = 8 };

static json_t *json_sentences(string_list sentences) {
    json_t *array = json_array();
    FOR_EACH (sentence, sentences)
        json_array_append_new(array, html_text(sentence));
    return array;
}

static json_t *json_gpu_phrases(const struct gpu_summary *gpu) {
    if (!gpu)
        return json_null();
    struct gpu_phrases phrases = phrase_gpu(gpu, phrase_line, MAX_IDLE_CAUSES);
    json_t *rows = json_array();
    FOR_EACH (idle, phrases.idle)
        json_array_append_new(rows, json_pack("[oofi]", html_text(idle.amount),
                                              html_text(idle.cause), idle.share, idle.kind));
    return json_pack("{so so so sb}", "headline", html_text(phrases.headline), "idle", rows,
                     "remarks", json_sentences(phrases.remarks), "is_often_idle",
                     gpu_is_often_idle(gpu));
}

static json_t *json_line_rows(costly_line_list lines) {
    json_t *rows = json_array();
    FOR_EACH (line, lines)
        json_array_append_new(rows, json_pack("{so so so so}", "name",
                                              html_text(phrase_frame(trace_location(line->trace))),
                                              "calls", json_count(line->calls), "ns",
                                              json_count(line->total_ns), "api",
                                              html_text(line->api->name)));
    return rows;
}

static json_t *json_failure_lists(failure_list failures) {
    failure_list grave = {0}, routine = {0};
    FOR_EACH (failure, failures) {
        failure_list *list = failure->is_routine ? &routine : &grave;
        LIST_ADD(*list, failure);
    }
    return json_pack("{so so}", "grave",
                     json_sentences(phrase_failures(grave, phrase_line, SIZE_MAX)), "routine",
                     json_sentences(phrase_failures(routine, phrase_line, SIZE_MAX)));
}

void html_add_overview(json_t *page, const struct report *report) {
    json_object_set_new(page, "is_recent_past", json_boolean(report->run->recent.is_cut));
    json_object_set_new(page, "gpu", json_gpu_phrases(report->gpu));
    json_object_set_new(page, "no_gpu_time", html_text(phrase_no_gpu_time(report)));
    json_object_set_new(page, "steps", html_text(phrase_steps(report, phrase_line)));
    json_object_set_new(page, "lines", json_line_rows(report->lines));
    json_object_set_new(page, "graphs", html_graphs(report->graphs));
    json_object_set_new(page, "failures", json_failure_lists(report->failures));
}
