/* The tables and graphs of the page: one view of the whole run, and one of each process. */
#include "common/files.h"
#include "frames/source.h"
#include "phrases/summary.h"
#include "render/call_tree.h"
#include "render/html/data.h"
#include "render/json/parts.h"
#include "symbols/names.h"
#include "tables/apis.h"
#include "tables/groupings.h"
#include "tables/memory.h"
#include "tables/overview.h"
#include "tables/ranks.h"

/* The processes' own flame graphs share this many stacks. That of the whole run has all. */
enum { STACK_BUDGET = 60000, MIN_STACKS_PER_PROCESS = 50 };
enum { ACCOUNT_ROWS = 8, MOST_ROWS = 2000, MOST_ROWS_PER_PROCESS = 100 };

struct views {
    struct call_tree tree;
    const struct timelines *timelines;
    charge_list host;
    space_list spaces;
    struct html_texts texts;
};

static void append_count(json_t *array, uint64_t count) {
    json_array_append_new(array, json_count(count));
}

static void append_text(struct views *views, json_t *array, const char *text) {
    json_array_append_new(array, html_text_number(&views->texts, text));
}

static void add_charts(json_t *apis, const struct run *run, site_list sites,
                       const struct time_axis *axis) {
    FOR_EACH (total, run->apis) {
        site_list own = {0};
        FOR_EACH (site, sites)
            if (site->api == total->api || strcmp(site->api->name, total->api->name) == 0)
                LIST_ADD(own, site);
        html_add_histogram(json_array_get(apis, total_index), own);
        html_add_timeline(json_array_get(apis, total_index), own, axis);
    }
}

static json_t *json_view(struct views *views, const struct run *run, table_list tables,
                         const struct view *view, size_t max_stacks) {
    tables_add_apis(&tables, view);
    tables_add_groupings(&tables, view);
    tables_add_graphs(&tables, view, true);
    site_list sites = run_sites(run);
    struct time_axis axis = html_time_axis(run);
    json_t *apis = json_apis(run), *stacks = json_array();
    add_charts(apis, run, sites, &axis);
    charge_list host = {0};
    FOR_EACH (charge, views->host)
        if (run->processes.count > 1 || charge->site->process == run->processes.items[0])
            LIST_ADD(host, charge);
    leaf_total_list totals = call_tree_add(&views->tree, sites, host);
    if (totals.count > max_stacks)
        totals = call_tree_abridge(&views->tree, totals, max_stacks);
    FOR_EACH (total, totals) {
        append_count(stacks, total->leaf->number);
        append_count(stacks, total->calls);
        append_count(stacks, total->total_ns);
    }
    const struct space *space = NULL;
    FOR_EACH (other, views->spaces)
        if (!space && (run->processes.count > 1 || other->process == run->processes.items[0]))
            space = other;
    return json_pack("{so so so so so so}", "memory", html_memory(&views->tree, space), "span_ns",
                     json_count(axis.span_ns), "apis", apis, "calls",
                     json_count(run_calls_but_getters(run)), "tables",
                     html_tables(&views->texts, tables), "stacks", stacks);
}

static json_t *json_processes(struct views *views, const struct run *run) {
    json_t *processes = json_array();
    FOR_EACH (process, run->processes) {
        json_t *entry =
            json_pack("{so so sb}", "label", html_text(process_label(process)), "command",
                      html_text(process->command), "finished", process->flags & PROFILE_FINISHED);
        json_array_append_new(processes, entry);
        if (run->processes.count == 1)
            break;
        const struct run *alone = run_of_process(process);
        size_t share = STACK_BUDGET / run->processes.count;
        size_t max_stacks = share > MIN_STACKS_PER_PROCESS ? share : MIN_STACKS_PER_PROCESS;
        struct ledger ledger = ledger_of(alone, views->tree.symbolizer, views->timelines);
        struct view view = {&ledger, phrase_frame, phrase_line, .limit = MOST_ROWS_PER_PROCESS};
        json_object_set_new(entry, "view",
                            json_view(views, alone, (table_list){0}, &view, max_stacks));
    }
    return processes;
}

static json_t *json_labels(struct views *views) {
    static const char *const kinds[] = {"user", "dependency", "cuda", "api", "remark"};
    json_t *rows = json_array();
    FOR_EACH (label, views->tree.labels) {
        bool is_native = !label->is_python && label->kind != LABEL_REMARK && *label->name != '[';
        append_text(views, rows, is_native ? name_abridged(label->name) : label->name);
        append_text(views, rows, label->name);
        append_text(views, rows, label->file ? source_short_path(label->file) : NULL);
        append_text(views, rows, label->module ? path_basename(label->module) : NULL);
        append_text(views, rows, kinds[label->kind]);
        append_count(rows, label->is_python);
    }
    return rows;
}

/* A parent is given by its distance, which is nearly always 1; 0 means none. */
static json_t *json_nodes(const struct call_tree *tree) {
    json_t *rows = json_array();
    FOR_EACH (node, tree->nodes) {
        append_count(rows, node->parent ? node->number - node->parent->number : 0);
        append_count(rows, node->label->number);
    }
    return rows;
}

void html_add_views(json_t *page, const struct report *report) {
    struct views views = {.tree.symbolizer = report->symbolizer,
                          .timelines = &report->timelines,
                          .host = report->host.lines,
                          .spaces = report->memory.spaces,
                          .texts.list = json_array()};
    table_list tables = {0};
    struct view view = {&report->ledger, phrase_frame, phrase_line, .limit = ACCOUNT_ROWS};
    tables_add_overview(&tables, &view, report->gpu);
    tables_add_host(&tables, &view, report);
    tables_add_stalls(&tables, &view, report);
    view.limit = MOST_ROWS;
    tables_add_ranks(&tables, &view, &report->ranks);
    tables_add_memory(&tables, &view, report);
    json_object_set_new(page, "view", json_view(&views, report->run, tables, &view, SIZE_MAX));
    json_object_set_new(page, "processes", json_processes(&views, report->run));
    json_object_set_new(page, "labels", json_labels(&views));
    json_object_set_new(page, "nodes", json_nodes(&views.tree));
    json_object_set_new(page, "texts", views.texts.list);
    json_object_set_new(page, "time_slots", json_count(HTML_TIME_SLOTS));
}
