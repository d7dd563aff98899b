#include "tables/groupings.h"

#include "base/text.h"
#include "costs/work_names.h"
#include "symbols/names.h"

static struct cell region_cell(const struct view *view, const void *row, unsigned which) {
    (void)view, (void)which;
    return cell_of_text(((const struct total *)row)->lead->region->name);
}

static struct cell most_cell(const struct view *view, const void *row, unsigned kind) {
    (void)view;
    return cell_of_count(region_total_most(row, kind));
}

static struct cell place_cell(const struct view *view, const void *row, unsigned which) {
    (void)which;
    return cell_of_place(view->frame, trace_location(total_trace(view->ledger->symbolizer, row)));
}

static struct cell main_api_cell(const struct view *view, const void *row, unsigned which) {
    (void)view, (void)which;
    return cell_of_text(total_main_api(row)->name);
}

static struct cell work_cell(const struct view *view, const void *row, unsigned which) {
    (void)which;
    const struct charge *lead = ((const struct total *)row)->lead;
    const char *name = work_name(view->ledger->symbolizer, lead->site, lead->kernel);
    return (struct cell){text_printable(name_brief(&view->ledger->symbolizer->kernels, name)),
                         .whole = text_printable(name)};
}

enum { GRID, BLOCK };

static struct cell shape_cell(const struct view *view, const void *row, unsigned which) {
    (void)view;
    struct work_shape shape = work_shape_of(row);
    if (!shape.largest || !shape.largest->shape.grid[0])
        return (struct cell){0};
    const uint32_t *sizes = which == GRID ? shape.largest->shape.grid : shape.largest->shape.block;
    const char *text = sizes[2] != 1   ? arena_format("%ux%ux%u", sizes[0], sizes[1], sizes[2])
                       : sizes[1] != 1 ? arena_format("%ux%u", sizes[0], sizes[1])
                                       : arena_format("%u", sizes[0]);
    bool varies = which == GRID && shape.least_blocks < shape.largest->amount_max;
    return (struct cell){varies ? arena_format("up to %s", text) : text,
                         .value = (double)sizes[0] * sizes[1] * sizes[2]};
}

/* "train.py:41 and 2 other lines; 150 in graphs, and not timed" */
static struct cell origin_cell(const struct view *view, const void *row, unsigned which) {
    (void)which;
    struct symbolizer *symbolizer = view->ledger->symbolizer;
    const uint64_t *costs = ((const struct total *)row)->costs;
    total_list origins = work_origins(symbolizer, row);
    const char *text = view->line(trace_location(total_trace(symbolizer, origins.items[0])));
    while (origins.count > 1 && !origins.items[origins.count - 1]->costs[COST_LAUNCHES])
        origins.count--;
    if (origins.count > 1)
        text = arena_format("%s and %s", text, text_amount(origins.count - 1, "other line"));
    if (costs[COST_IN_GRAPHS])
        text = arena_format("%s; %s in graphs%s", text,
                            costs[COST_IN_GRAPHS] == costs[COST_LAUNCHES]
                                ? "all"
                                : text_count(costs[COST_IN_GRAPHS]),
                            total_untimed_launches(row) ? ", and not timed" : "");
    return cell_of_text(text);
}

/* clang-format off */
static const struct grouping {
    const char *name, *title;
    size_t charges; /* the offset of their list in the ledger */
    cost_key *const *keys;
    enum cost_kind order;
    const struct column *columns;
} groupings[] = {
    {"regions", "Regions, with the most calls in one entry", offsetof(struct ledger, regions), KEYS(by_region), COST_HOST_NS,
     COLUMNS({"region (most per entry)", COLUMN_NAME, region_cell, 0},
             {"entries", COLUMN_NUMBER, total_count_cell, COST_CALLS},
             {"total", COLUMN_NUMBER, total_time_cell, COST_HOST_NS},
             {"launch", COLUMN_NUMBER, most_cell, COUNT_LAUNCH},
             {"sync", COLUMN_NUMBER, most_cell, COUNT_SYNC},
             {"copy", COLUMN_NUMBER, most_cell, COUNT_COPY},
             {"alloc", COLUMN_NUMBER, most_cell, COUNT_ALLOC},
             {"query", COLUMN_NUMBER, most_cell, COUNT_QUERY},
             {"compile", COLUMN_NUMBER, most_cell, COUNT_COMPILE})},
    {"lines", "Lines with the most time in CUDA calls", offsetof(struct ledger, calls), KEYS(by_place), COST_HOST_NS,
     COLUMNS({"line", COLUMN_NAME, place_cell, 0},
             {"calls", COLUMN_NUMBER, total_count_cell, COST_CALLS},
             {"in CUDA", COLUMN_NUMBER, total_time_cell, COST_HOST_NS},
             {"mostly in", COLUMN_NAME, main_api_cell, 0})},
    {"kernels", "GPU work", offsetof(struct ledger, work), KEYS(by_work), COST_GPU_NS,
     COLUMNS({"GPU work", COLUMN_NAME, work_cell, 0},
             {"launches", COLUMN_NUMBER, total_count_cell, COST_LAUNCHES},
             {"GPU time", COLUMN_NUMBER, total_time_cell, COST_GPU_NS},
             {"on the host", COLUMN_DETAIL, total_time_cell, COST_HOST_NS},
             {"grid", COLUMN_NUMBER, shape_cell, GRID},
             {"block", COLUMN_NUMBER, shape_cell, BLOCK},
             {"from", COLUMN_BENEATH, origin_cell, 0})},
};
/* clang-format on */

void tables_add_groupings(table_list *tables, const struct view *view) {
    for (const struct grouping *how = groupings; how < groupings + COUNT_OF(groupings); how++) {
        const charge_list *charges = (const void *)((const char *)view->ledger + how->charges);
        total_list totals = totals_of(view->ledger->symbolizer, *charges, how->keys, how->order);
        table_add(tables, (struct table){how->name, .title = how->title}, how->columns, view,
                  totals.items, totals.count);
    }
}

static struct cell runs_cell(const struct view *view, const void *row, unsigned which) {
    const struct total *graph = view->context, *nodes = row;
    return cell_of_count(nodes->costs[which] * graph->costs[which]);
}

static const char *graph_remark(const struct view *view, const struct total *graph) {
    struct symbolizer *symbolizer = view->ledger->symbolizer;
    const struct graph_contents *contents = graph->lead->site->graph;
    return arena_format(
        "%s from %s%s%s.", text_amount(graph->costs[COST_LAUNCHES], "launch"),
        view->line(trace_location(graph_launch_trace(symbolizer, graph))),
        graph->costs[COST_GPU_SAMPLES]
            ? arena_format(" took %s on the GPU", text_duration(graph->costs[COST_GPU_NS]))
            : "",
        !contents              ? "; what it holds is unknown"
        : contents->is_inexact ? "; some nodes were added or removed in ways that are not followed"
                               : "");
}

void tables_add_graphs(table_list *tables, const struct view *view, bool shows_all_graphs) {
    static const struct column columns[] = {{"in the graph", COLUMN_NAME, work_cell, 0},
                                            {"runs", COLUMN_NUMBER, runs_cell, COST_LAUNCHES},
                                            {"captured at", COLUMN_NAME, place_cell, 0},
                                            {0}};
    struct symbolizer *symbolizer = view->ledger->symbolizer;
    total_list graphs = totals_of(symbolizer, view->ledger->graphs, KEYS(by_graph), COST_GPU_NS);
    struct view own = *view;
    for (size_t i = 0; i < graphs.count && (shows_all_graphs || !i); i++) {
        own.context = graphs.items[i];
        total_list work = graph_work_of(symbolizer, graphs.items[i]->lead->site->graph);
        const char *label =
            graphs.count > 1 ? arena_format("Graph %zu of %zu", i + 1, graphs.count) : "Graph";
        table_add(tables,
                  (struct table){
                      "graphs", "CUDA graphs",
                      .remark = arena_format("%s: %s", label, graph_remark(view, graphs.items[i]))},
                  columns, &own, work.items, work.count);
    }
}
