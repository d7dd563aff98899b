#include "tables/changes.h"

#include "base/text.h"
#include "common/files.h"
#include "costs/work_class.h"
#include "costs/work_names.h"
#include "frames/pytorch.h"
#include "phrases/host.h"
#include "symbols/names.h"

enum { OLD, NOW, LINE, DOING };

struct change {
    const struct frame *place; /* in the later run, if that has it */
    const char *doing;
    uint64_t ns[2];
};

/* A library chooses among its kernels, so those go by their class. */
static const char *doing_of(struct symbolizer *symbolizer, const struct charge *charge) {
    if (charge->site->host)
        return arena_format("idle: %s", phrase_host_state(charge->site));
    const char *name = trace_operator(charge_trace(symbolizer, charge)),
               *class = work_class(symbolizer, charge);
    return name ? name
           : equals_any(class, (const char *[]){"matmul", "convolution", NULL})
               ? class
               : name_unqualified(work_name(symbolizer, charge->site, charge->kernel));
}

static uint64_t by_doing(struct symbolizer *symbolizer, const struct charge *charge) {
    return hash_text(0, doing_of(symbolizer, charge));
}

struct side_line {
    struct change change;
    uint64_t key;
};

static int by_line_number(const void *left, const void *right) {
    return ORDER(((const struct side_line *)left)->change.place->line,
                 ((const struct side_line *)right)->change.place->line);
}

struct changes {
    LIST(struct change *) list;
    struct index by_key;
    bool has_host; /* Both runs have samples of it. */
};

/* An edit moves lines, so each is known by its function, its work, and its order among the like. */
static void add_side(struct changes *changes, const struct report *report, size_t side) {
    struct symbolizer *symbolizer = report->symbolizer;
    charge_list charges = {0};
    FOR_EACH (charge, report->gpu->busy)
        LIST_ADD(charges, charge);
    FOR_EACH (idle, report->gpu->idle)
        FOR_EACH (charge, idle->charges)
            if (charge->site->host && changes->has_host)
                LIST_ADD(charges, charge);
    total_list totals = totals_of(symbolizer, charges, KEYS(by_place, by_doing), COST_USUAL_NS);
    LIST(struct side_line) lines = {0};
    FOR_EACH (total, totals) {
        const struct frame *place = trace_location(total_trace(symbolizer, total));
        struct side_line line = {.change = {place, .doing = doing_of(symbolizer, total->lead)}};
        const char *parts[] = {path_basename(place->file ? place->file : place->module),
                               place->function ? name_unqualified(place->function) : NULL,
                               place->backward_node, place->part, line.change.doing};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            line.key = hash_text(line.key, parts[i] ? parts[i] : "");
        line.change.ns[side] = gpu_part_ns(report->gpu, total->costs[COST_USUAL_NS]);
        LIST_ADD(lines, line);
    }
    LIST_SORT(lines, by_line_number);
    struct index twins = {0};
    FOR_EACH (line, lines) {
        uint64_t key = hash_mix(line.key, ++*index_number(&twins, line.key));
        struct change *change = index_get(&changes->by_key, key);
        if (!change)
            LIST_ADD(changes->list, change = index_put(&changes->by_key, key, NEW(struct change)));
        line.change.ns[!side] = change->ns[!side];
        *change = line.change;
    }
}

static uint64_t distance_ns(const struct change *change) {
    return change->ns[OLD] > change->ns[NOW] ? change->ns[OLD] - change->ns[NOW]
                                             : change->ns[NOW] - change->ns[OLD];
}

static int largest_first(const void *left, const void *right) {
    return ORDER(distance_ns(*(struct change *const *)right),
                 distance_ns(*(struct change *const *)left));
}

static struct cell change_cell(const struct view *view, const void *row, unsigned which) {
    const struct change *change = row;
    return which == LINE       ? cell_of_place(view->line, change->place)
           : which == DOING    ? cell_of_text(change->doing)
           : change->ns[which] ? cell_of_time(change->ns[which])
                               : cell_of_text("-");
}

void tables_add_changes(table_list *tables, const struct view *view, const struct report *old,
                        const struct report *now) {
    enum { SLIGHT_DIVISOR = 100, NOISE_DIVISOR = 10 };
    static const struct column columns[] = {{"line", COLUMN_NAME, change_cell, LINE},
                                            {"operator or kernel", COLUMN_NAME, change_cell, DOING},
                                            {"old GPU time", COLUMN_NUMBER, change_cell, OLD},
                                            {"new GPU time", COLUMN_NUMBER, change_cell, NOW},
                                            {0}};
    if (!old->gpu || !now->gpu)
        return;
    struct changes changes = {.has_host = old->host.is_sampled && now->host.is_sampled};
    add_side(&changes, old, OLD);
    add_side(&changes, now, NOW);
    LIST_SORT(changes.list, largest_first);
    uint64_t least_ns = gpu_part_ns(old->gpu, old->gpu->window_ns) / SLIGHT_DIVISOR;
    LIST(const struct change *) rows = {0};
    FOR_EACH (change, changes.list)
        if (distance_ns(change) > least_ns && distance_ns(change) > change->ns[OLD] / NOISE_DIVISOR)
            LIST_ADD(rows, change);
    const char *remark = arena_format("The GPU is busy for %s, was %s, and idle for %s, was %s.",
                                      text_duration(gpu_part_ns(now->gpu, now->gpu->busy_ns)),
                                      text_duration(gpu_part_ns(old->gpu, old->gpu->busy_ns)),
                                      text_duration(gpu_part_ns(now->gpu, now->gpu->idle_ns)),
                                      text_duration(gpu_part_ns(old->gpu, old->gpu->idle_ns)));
    table_add(tables, (struct table){"changes", "GPU time by line", .remark = remark}, columns,
              view, rows.items, rows.count);
}
