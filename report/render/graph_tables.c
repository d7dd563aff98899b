#include "render/graph_tables.h"

#include "base/text.h"
#include "render/html_data.h"
#include "render/phrases.h"
#include "render/text_parts.h"
#include "symbols/names.h"

enum { MAX_NAME_WIDTH = 80 };

static const char *headline_of(const struct graph_total *graph,
                               const char *(*name)(const struct frame *)) {
    return arena_format(
        "%s from %s%s%s", text_amount(graph->launches, "launch"),
        name(trace_location(graph->trace)),
        graph->gpu_samples ? arena_format(" took %s on the GPU", text_duration(graph->gpu_ns)) : "",
        !graph->is_known    ? "; what it holds is unknown"
        : graph->is_inexact ? "; some nodes were added or removed in ways that are not followed"
                            : "");
}

static size_t graphs_shown(graph_total_list graphs, size_t limit) {
    return limit == SIZE_MAX ? graphs.count : limit && graphs.count;
}

static const char *label_of(graph_total_list graphs, size_t index) {
    return graphs.count > 1 ? arena_format("graph %zu of %zu", index + 1, graphs.count) : "graph";
}

static const char *title_of(const struct graph_total *graph, size_t limit) {
    return graph->work.count > limit
               ? arena_format("in the graph (%zu most run of %zu)", limit, graph->work.count)
               : "in the graph";
}

static const char *short_name(const struct graph_work *work, size_t width) {
    return text_shorten(text_printable(name_abridged(work->name)), width);
}

static void put_rows(struct output *out, const struct graph_total *graph, size_t limit) {
    static const int widths[] = {44, 11, 41, 0};
    terminal_row(out, STYLE_DIM, widths,
                 (const char *[]){title_of(graph, limit), "runs", "captured at"});
    for (size_t i = 0; i < graph->work.count && i < limit; i++) {
        const struct graph_work *work = graph->work.items[i];
        terminal_row(out, STYLE_PLAIN, widths,
                     (const char *[]){
                         short_name(work, terminal_first_width(out, widths)),
                         text_count(work->runs),
                         text_fitted_place(trace_location(work->trace), (size_t)widths[2] - 1)});
    }
}

void text_put_graphs(struct output *out, graph_total_list graphs, size_t limit) {
    for (size_t i = 0; i < graphs_shown(graphs, limit); i++) {
        terminal_paragraph(out, STYLE_DIM, arena_format("  %s: ", label_of(graphs, i)),
                           headline_of(graphs.items[i], phrase_line));
        if (graphs.items[i]->work.count)
            put_rows(out, graphs.items[i], limit);
    }
}

void markdown_put_graphs(FILE *file, graph_total_list graphs, size_t limit,
                         const char *(*plain)(const char *)) {
    for (size_t i = 0; i < graphs_shown(graphs, limit); i++) {
        const struct graph_total *graph = graphs.items[i];
        fprintf(file, "\n### CUDA %s\n\n%s.\n", label_of(graphs, i),
                plain(headline_of(graph, phrase_line_in_repository)));
        if (graph->work.count)
            fprintf(file, "\n| %s | runs | captured at |\n|---|--:|---|\n", title_of(graph, limit));
        for (size_t row = 0; row < graph->work.count && row < limit; row++) {
            const struct graph_work *work = graph->work.items[row];
            fprintf(file, "| %s | %s | %s |\n", plain(short_name(work, MAX_NAME_WIDTH)),
                    text_count(work->runs),
                    plain(phrase_frame_in_repository(trace_location(work->trace))));
        }
    }
}

/* clang-format off */

json_t *json_graphs(graph_total_list graphs) {
    json_t *array = json_array();
    FOR_EACH (graph, graphs) {
        json_t *rows = graph->is_known ? json_array() : json_null();
        FOR_EACH (work, graph->work)
            json_array_append_new(rows, json_with_place(json_pack("{so sb so so}",
                "name", json_text(work->name),
                "is_kernel", work->is_kernel,
                "nodes", json_count(work->nodes),
                "runs", json_count(work->runs)), work->trace));
        json_array_append_new(array, json_with_place(json_pack("{so so so sb so}",
            "launches", json_count(graph->launches),
            "gpu_ns", graph->gpu_samples ? json_count(graph->gpu_ns) : json_null(),
            "gpu_samples", json_count(graph->gpu_samples),
            "exact", graph->is_known && !graph->is_inexact,
            "work", rows), graph->trace));
    }
    return array;
}

json_t *html_graphs(graph_total_list graphs) {
    json_t *array = json_array();
    FOR_EACH (graph, graphs) {
        json_t *rows = json_array();
        FOR_EACH (work, graph->work)
            json_array_append_new(rows, json_pack("{so so so}",
                "name", html_text(short_name(work, MAX_NAME_WIDTH)),
                "runs", json_count(work->runs),
                "line", html_text(phrase_frame(trace_location(work->trace)))));
        json_array_append_new(array, json_pack("{so so}",
            "headline", html_text(headline_of(graph, phrase_line)),
            "work", rows));
    }
    return array;
}

/* clang-format on */
