/* The tables of the text report: lines, APIs and kernels. */
#include "base/text.h"
#include "render/graph_tables.h"
#include "render/phrases.h"
#include "render/region_tables.h"
#include "render/text_parts.h"
#include "render/work_rows.h"
#include "symbols/names.h"

const char *text_fitted_place(const struct frame *frame, size_t width) {
    const char *place = text_printable(phrase_frame(frame));
    if (text_width(place) <= width)
        return place;
    const char *rest = place = text_printable(phrase_line(frame));
    while (text_width(rest) >= width && strchr(rest, '/'))
        rest = strchr(rest, '/') + 1;
    return text_shorten(arena_format("%s%s", rest == place ? "" : "…", rest), width);
}

static void put_lines(struct output *out, costly_line_list lines, size_t limit) {
    static const int widths[] = {48, 11, 9, 27, 0};
    if (!lines.count)
        return;
    terminal_row(out, STYLE_DIM, widths,
                 (const char *[]){"line (most time in CUDA calls)", "calls", "total", "mostly in"});
    for (size_t i = 0; i < lines.count && i < limit; i++) {
        const struct costly_line *line = lines.items[i];
        terminal_row(out, STYLE_PLAIN, widths,
                     (const char *[]){text_fitted_place(trace_location(line->trace),
                                                        terminal_first_width(out, widths)),
                                      text_count(line->calls), text_duration(line->total_ns),
                                      text_shorten(line->api->name, (size_t)widths[3])});
    }
}

static void put_apis(struct output *out, api_total_list apis, size_t limit) {
    int widths[] = {34, 12, 9, 9, 9, 9, 9, 0};
    if (!apis.count)
        return;
    for (size_t i = 0; i < apis.count && i < limit; i++)
        if ((int)strlen(apis.items[i]->api->name) > widths[0])
            widths[0] = (int)strlen(apis.items[i]->api->name);
    const char *title =
        apis.count > limit ? arena_format("API (%zu costliest of %zu)", limit, apis.count) : "API";
    terminal_row(out, STYLE_DIM, widths,
                 (const char *[]){title, "calls", "errors", "total", "median", "p99", "max"});
    for (size_t i = 0; i < apis.count && i < limit; i++) {
        const struct api_total *api = apis.items[i];
        uint64_t times_ns[] = {api->total_ns, distribution_quantile(api->latencies, 0.5),
                               distribution_quantile(api->latencies, 0.99), api->max_ns};
        const char *cells[COUNT_OF(widths)] = {
            arena_format("%s%s", api->api->name, api->inferred_calls ? " (inferred)" : ""),
            text_count(api->calls), text_count(api->errors)};
        for (size_t column = 0; column < COUNT_OF(times_ns); column++)
            cells[3 + column] = api->timed_calls ? text_duration(times_ns[column]) : "-";
        terminal_row(out, STYLE_PLAIN, widths, cells);
    }
}

static const char *fitted_name(const struct kernel_total *total, size_t width) {
    const char *name = text_printable(total->name);
    return text_width(name) > width ? text_shorten(name_abridged(name), width) : name;
}

static void put_origin(struct output *out, struct symbolizer *symbolizer,
                       const struct kernel_total *row) {
    terminal_paragraph(out, STYLE_DIM, "    from ", work_row_origin(symbolizer, row, phrase_line));
}

static void put_launches(struct output *out, struct symbolizer *symbolizer, struct work_rows work,
                         size_t limit) {
    static const int widths[] = {54, 12, 19, 9, 0};
    size_t count = work.rows.count;
    if (!count || !limit)
        return;
    const char *title =
        count > limit ? arena_format("kernel (%zu most launched of %zu)", limit, count) : "kernel";
    terminal_row(out, STYLE_DIM, widths, (const char *[]){title, "launches", "grid", "block"});
    for (size_t i = 0; i < count && i < limit; i++) {
        const struct kernel_total *row = work.rows.items[i];
        terminal_row(out, STYLE_PLAIN, widths,
                     (const char *[]){fitted_name(row, terminal_first_width(out, widths)),
                                      text_count(row->launches), work_row_grid(row),
                                      work_row_block(row)});
        put_origin(out, symbolizer, row);
    }
}

static void put_gpu_work(struct output *out, struct symbolizer *symbolizer, struct work_rows work,
                         size_t limit) {
    static const int widths[] = {48, 11, 9, 17, 9, 0};
    size_t count = work.rows.count;
    const char *title =
        count > limit ? arena_format("GPU work (%zu longest of %zu)", limit, count) : "GPU work";
    terminal_row(out, STYLE_DIM, widths,
                 (const char *[]){title, "launches", "GPU time", "grid", "block"});
    for (size_t i = 0; i < count && i < limit; i++) {
        const struct kernel_total *row = work.rows.items[i];
        terminal_row(out, STYLE_PLAIN, widths,
                     (const char *[]){fitted_name(row, terminal_first_width(out, widths)),
                                      text_count(row->launches), work_row_gpu_time(row),
                                      work_row_grid(row), work_row_block(row)});
        put_origin(out, symbolizer, row);
    }
}

void text_put_tables(struct output *out, const struct report *report,
                     const struct text_limits *limits) {
    text_put_regions(out, report->regions, limits->regions);
    put_lines(out, report->lines, limits->lines);
    put_apis(out, apis_with_start_apart(report->run, report->cuda_start), limits->apis);
    struct work_rows work = work_rows_of(report->kernels, report->other_work);
    if (work.has_gpu_time)
        put_gpu_work(out, report->symbolizer, work, limits->timed_kernels);
    else
        put_launches(out, report->symbolizer, work, limits->kernels);
    text_put_graphs(out, report->graphs, limits->lines);
}
