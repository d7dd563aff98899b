/* The tables and graphs of the page: one view of the whole run, and one of each process.
 *
 * What there is much of goes into flat arrays, and names its texts by their place in one list. */
#include "common/files.h"
#include "frames/source.h"
#include "render/call_tree.h"
#include "render/html_data.h"
#include "render/phrases.h"
#include "render/work_rows.h"
#include "symbols/names.h"

/* The processes' own flame graphs share this many stacks. That of the whole run has all. */
enum { STACK_BUDGET = 60000, MIN_STACKS_PER_PROCESS = 50 };
enum { MAX_NAME_WIDTH = 400 };

struct views {
    struct call_tree tree;
    const struct timelines *timelines;
    json_t *texts;
    struct index text_numbers;
};

static void append_count(json_t *array, uint64_t count) {
    json_array_append_new(array, json_count(count));
}

static void append_text(struct views *views, json_t *array, const char *text) {
    text = text ? text : "";
    size_t *number = index_get(&views->text_numbers, hash_text(0, text));
    if (!number) {
        number = index_put(&views->text_numbers, hash_text(0, text), NEW(size_t));
        *number = json_array_size(views->texts);
        json_array_append_new(views->texts,
                              json_text(text_shorten(text_printable(text), MAX_NAME_WIDTH)));
    }
    append_count(array, *number);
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

static json_t *json_kernels(struct views *views, struct work_rows work) {
    json_t *rows = json_array();
    FOR_EACH (total, work.rows) {
        append_text(views, rows, name_abridged(total->name));
        append_text(views, rows, total->name);
        append_count(rows, total->launches);
        append_count(rows, total->total_ns);
        append_text(views, rows, total->has_shape ? phrase_dimensions(total->shape.grid) : NULL);
        append_text(views, rows, total->has_shape ? phrase_dimensions(total->shape.block) : NULL);
        append_count(rows, total->least_blocks < total->most_blocks);
        json_array_append_new(rows, total->gpu_samples ? json_count(total->gpu_ns) : json_null());
        append_text(views, rows, work_row_origin(views->tree.symbolizer, total, phrase_line));
    }
    return rows;
}

static json_t *json_api_rows(const struct run *run) {
    api_total_list totals = apis_with_start_apart(run, cuda_starting_calls(run));
    json_t *rows = json_array();
    FOR_EACH (total, totals) {
        json_t *row = json_api(total);
        json_object_set_new(row, "is_getter", json_boolean(total->api->class == CLASS_GETTER));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *json_view(struct views *views, const struct run *run, struct work_rows work,
                         size_t max_stacks) {
    site_list sites = run_sites(run);
    struct time_axis axis = html_time_axis(run);
    json_t *apis = json_apis(run), *stacks = json_array();
    add_charts(apis, run, sites, &axis);
    leaf_total_list totals = call_tree_add_sites(&views->tree, sites);
    if (totals.count > max_stacks)
        totals = call_tree_abridge(&views->tree, totals, max_stacks);
    FOR_EACH (total, totals) {
        append_count(stacks, total->leaf->number);
        append_count(stacks, total->calls);
        append_count(stacks, total->total_ns);
    }
    return json_pack("{so so so so so}", "span_ns", json_count(axis.span_ns), "apis", apis,
                     "api_rows", json_api_rows(run), "kernels", json_kernels(views, work), "stacks",
                     stacks);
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
        struct work_rows work =
            work_rows_of(kernel_totals_of(views->tree.symbolizer, alone, views->timelines),
                         other_work_totals_of(views->tree.symbolizer, alone, views->timelines));
        json_object_set_new(entry, "view", json_view(views, alone, work, max_stacks));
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
                          .texts = json_array()};
    struct work_rows work = work_rows_of(report->kernels, report->other_work);
    json_object_set_new(page, "view", json_view(&views, report->run, work, SIZE_MAX));
    json_object_set_new(page, "processes", json_processes(&views, report->run));
    json_object_set_new(page, "labels", json_labels(&views));
    json_object_set_new(page, "nodes", json_nodes(&views.tree));
    json_object_set_new(page, "texts", views.texts);
    json_object_set_new(page, "time_slots", json_count(HTML_TIME_SLOTS));
}
