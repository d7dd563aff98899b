#include "tables/overview.h"

#include "base/amounts.h"
#include "base/text.h"
#include "costs/keys.h"
#include "costs/work_class.h"
#include "costs/work_names.h"
#include "frames/pytorch.h"
#include "phrases/gpu.h"
#include "phrases/host.h"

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
    if (lead->site->host)
        return cell_of_text(phrase_host_activity(symbolizer, lead->site));
    const struct trace *from = total_gap_start(symbolizer, row);
    return cell_of_text(phrase_idle_cause(lead->cause, line_cell(view, row, 0).text,
                                          from ? view->line(trace_location(from)) : NULL));
}

/* The operator, or else the kernel. */
static uint64_t by_doing(struct symbolizer *symbolizer, const struct charge *charge) {
    uint64_t key = by_operator(symbolizer, charge);
    return key ? key : by_work(symbolizer, charge);
}

static double share_in(const struct total *part, const struct total *whole) {
    return (double)part->costs[COST_USUAL_NS] / (double)whole->costs[COST_USUAL_NS];
}

static const double NEARLY_ALL = 0.9;

/* "linear", or "conv2d 55%, batch_norm 25%" */
static struct cell doing_cell(const struct view *view, const void *row, unsigned which) {
    (void)which;
    struct symbolizer *symbolizer = view->ledger->symbolizer;
    total_list parts =
        totals_of(symbolizer, ((const struct total *)row)->charges, KEYS(by_doing), COST_USUAL_NS);
    const char *text = NULL;
    for (size_t i = 0; i < parts.count && i < 2; i++) {
        const struct charge *lead = parts.items[i]->lead;
        const char *name = trace_operator(charge_trace(symbolizer, lead));
        name = name ? name : work_brief_name(symbolizer, lead->site, lead->kernel);
        if (share_in(parts.items[i], row) >= NEARLY_ALL)
            return cell_of_text(name);
        text = text_join(text, ", ",
                         arena_format("%s %s", name, text_share(share_in(parts.items[i], row))));
    }
    return cell_of_text(text);
}

static const char *rate_text(const struct ledger *ledger, const struct total *busy) {
    struct rate rate = ledger->timelines ? rate_of_busy(&ledger->matmuls, ledger->timelines, busy)
                                         : (struct rate){0};
    const char *what = rate.type ? arena_format("%s matmul", rate.type) : "copy";
    return rate.flops_per_ns ? arena_format("%s, %s/s", what, text_flops(1e9 * rate.flops_per_ns))
           : rate.bytes_per_ns >= 10
               ? arena_format("%s, %s GB/s", what, text_count((uint64_t)rate.bytes_per_ns))
           : rate.bytes_per_ns ? arena_format("%s, %.2g GB/s", what, rate.bytes_per_ns)
                               : NULL;
}

static struct cell class_cell(const struct view *view, const void *row, unsigned which) {
    (void)which;
    struct symbolizer *symbolizer = view->ledger->symbolizer;
    const char *rate = rate_text(view->ledger, row);
    if (rate)
        return cell_of_text(rate);
    total_list parts =
        totals_of(symbolizer, ((const struct total *)row)->charges, KEYS(by_class), COST_USUAL_NS);
    const char *name = parts.count ? work_class(symbolizer, parts.items[0]->lead) : "other";
    double share = parts.count ? share_in(parts.items[0], row) : 0;
    return cell_of_text(strcmp(name, "other") == 0 ? NULL
                        : share >= NEARLY_ALL      ? name
                        : share > 0.5              ? arena_format("mostly %s", name)
                                                   : "mixed");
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
    static const struct column busy_columns[] = {
        {"time", COLUMN_NUMBER, amount_cell, COST_USUAL_NS},
        {"share", COLUMN_BAR, share_cell, false},
        {"line", COLUMN_NAME, line_cell, 0},
        {"operator or kernel", COLUMN_NAME, doing_cell, 0},
        {"class", COLUMN_WORDS, class_cell, 0},
        {0}};
    if (!gpu)
        return;
    struct view own = *view;
    own.context = gpu;
    add_account(tables, (struct table){"busy", .title = "GPU busy"}, busy_columns, own,
                totals_of(view->ledger->symbolizer, gpu->busy, KEYS(by_place), COST_USUAL_NS),
                gpu->busy_ns);
    add_account(tables, (struct table){"idle", .title = "GPU idle"}, idle_columns, own, gpu->idle,
                gpu->idle_ns);
}

static struct cell stall_cell(const struct view *view, const void *row, unsigned which) {
    const struct total *stalls = row;
    uint64_t count = stalls->costs[COST_STRETCHES];
    if (which == COST_STRETCHES)
        return cell_of_text(count == 1 ? "once" : text_amount(count, "time"));
    if (which == COST_HOST_NS)
        return cell_of_time(stalls->costs[COST_HOST_NS] / count);
    return stalls->lead->cause == IDLE_SYNC && !stalls->lead->site->host
               ? cell_of_text(stalls->lead->site->api->class == CLASS_SYNC
                                  ? "waiting for the GPU"
                                  : "waiting for this work")
               : cause_cell(view, row, 0);
}

/* Without GPU time, nothing says which of this time matters. */
void tables_add_host(table_list *tables, const struct view *view, const struct report *report) {
    enum { NOTABLE_NS = 10 * 1000 * 1000, SLIGHT_DIVISOR = 20 };
    static const struct column columns[] = {{"time", COLUMN_NUMBER, total_time_cell, COST_HOST_NS},
                                            {"line", COLUMN_NAME, line_cell, 0},
                                            {"cause", COLUMN_PROSE, cause_cell, 0},
                                            {0}};
    if (report->timelines.list.count || report->host.ns < NOTABLE_NS)
        return;
    total_list lines =
        totals_of(report->symbolizer, report->host.lines, KEYS(by_idle_cause), COST_HOST_NS);
    while (lines.count && view->limit != SIZE_MAX &&
           SLIGHT_DIVISOR * lines.items[lines.count - 1]->costs[COST_HOST_NS] < report->host.ns)
        lines.count--;
    if (lines.count)
        table_add(tables,
                  (struct table){
                      "host", "Host",
                      arena_format("%s between CUDA calls, in all", text_duration(report->host.ns)),
                      .is_account = true},
                  columns, view, lines.items, lines.count);
}

void tables_add_stalls(table_list *tables, const struct view *view, const struct report *report) {
    static const struct column columns[] = {{"time", COLUMN_NUMBER, stall_cell, COST_HOST_NS},
                                            {"how often", COLUMN_NAME, stall_cell, COST_STRETCHES},
                                            {"line", COLUMN_NAME, line_cell, 0},
                                            {"cause", COLUMN_PROSE, stall_cell, COST_KINDS},
                                            {0}};
    uint64_t count = 0, ns = 0;
    double usual_ns = (double)report->steps.median_ns * (double)report->steps.steady_count;
    total_list rows = {0};
    FOR_EACH (stalls, report->stalls) {
        count += stalls->costs[COST_STRETCHES];
        ns += stalls->costs[COST_HOST_NS];
        if (view->limit == SIZE_MAX || !rows.count ||
            (double)stalls->costs[COST_HOST_NS] >= SLIGHT_SHARE * usual_ns)
            LIST_ADD(rows, stalls);
    }
    if (count && (view->limit == SIZE_MAX || (double)ns >= SLIGHT_SHARE * usual_ns))
        table_add(tables,
                  (struct table){"stalls", "Stalls",
                                 arena_format("%s took %s longer than usual",
                                              text_amount(count, "step"), text_duration(ns)),
                                 .is_account = true},
                  columns, view, rows.items, rows.count);
}
