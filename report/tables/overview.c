#include "tables/overview.h"

#include "base/amounts.h"
#include "base/text.h"
#include "phrases/gpu.h"

static const double SLIGHT_SHARE = 0.01;

/* The rows are totals. One without a lead is the sum of all that are left out. */
static struct cell amount_cell(const struct view *view, const void *row, unsigned which) {
    return cell_of_time(gpu_part_ns(view->context, ((const struct total *)row)->costs[which]));
}

static struct cell share_cell(const struct view *view, const void *row, unsigned is_idle) {
    const struct total *total = row;
    double share = gpu_share(view->context, total->costs[COST_USUAL_NS]);
    return (struct cell){text_share(share), share,
                         .colour = !total->lead ? "mixed"
                                   : is_idle    ? idle_cause_word(total->lead->cause)
                                                : "kernel"};
}

static struct cell line_cell(const struct view *view, const void *row, unsigned which) {
    (void)which;
    return ((const struct total *)row)->lead
               ? cell_of_place(view->line,
                               trace_location(total_trace(view->ledger->symbolizer, row)))
               : cell_of_text("elsewhere");
}

static struct cell cause_cell(const struct view *view, const void *row, unsigned which) {
    (void)which;
    struct symbolizer *symbolizer = view->ledger->symbolizer;
    const struct charge *lead = ((const struct total *)row)->lead;
    if (!lead)
        return (struct cell){0};
    const struct trace *from = total_gap_start(symbolizer, row);
    return cell_of_text(phrase_idle_cause(lead->cause, line_cell(view, row, 0).text,
                                          from ? view->line(trace_location(from)) : NULL));
}

static void add_account(table_list *tables, struct table table, const struct column columns[],
                        struct view view, total_list totals, uint64_t all_ns) {
    const struct gpu_summary *gpu = view.context;
    total_list rows = {0};
    struct total *rest = NEW(struct total);
    rest->costs[COST_USUAL_NS] = all_ns;
    FOR_EACH (total, totals) {
        uint64_t ns = total->costs[COST_USUAL_NS];
        bool is_needed = view.limit == SIZE_MAX || (!total_index && gpu_share(gpu, all_ns) > 0.2);
        if (total_index == view.limit || !ns || (gpu_share(gpu, ns) < SLIGHT_SHARE && !is_needed))
            break;
        LIST_ADD(rows, total);
        rest->costs[COST_USUAL_NS] = less(rest->costs[COST_USUAL_NS], ns);
    }
    if (rows.count && gpu_share(gpu, rest->costs[COST_USUAL_NS]) >= SLIGHT_SHARE)
        LIST_ADD(rows, rest);
    table.is_account = true;
    table.remark = arena_format("%s  %s", text_duration(gpu_part_ns(gpu, all_ns)),
                                text_share(gpu_share(gpu, all_ns)));
    view.limit = SIZE_MAX;
    table_add(tables, table, columns, &view, rows.items, rows.count);
}

void tables_add_overview(table_list *tables, const struct view *view,
                         const struct gpu_summary *gpu) {
    static const struct column idle_columns[] = {
        {"time", COLUMN_NUMBER, amount_cell, COST_USUAL_NS},
        {"share", COLUMN_BAR, share_cell, true},
        {"line", COLUMN_NAME, line_cell, 0},
        {"cause", COLUMN_PROSE, cause_cell, 0},
        {0}};
    if (!gpu)
        return;
    struct view own = *view;
    own.context = gpu;
    add_account(tables, (struct table){"busy", .title = "GPU busy"}, idle_columns, own,
                (total_list){0}, gpu->busy_ns);
    add_account(tables, (struct table){"idle", .title = "GPU idle"}, idle_columns, own, gpu->idle,
                gpu->idle_ns);
}
