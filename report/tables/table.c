#include "tables/table.h"

#include "base/text.h"

void table_add(table_list *tables, struct table table, const struct column columns[],
               const struct view *view, const void *rows, size_t count) {
    size_t width = 0;
    while (columns[width].cell)
        width++;
    table.count = table.count ? table.count : count;
    while (table.rows.count < count && table.rows.count < view->limit)
        LIST_ADD(table.rows, NEW_ARRAY(struct cell, width));
    for (const struct column *column = columns; column->cell; column++) {
        bool is_used = false;
        FOR_EACH (cells, table.rows) {
            cells[table.columns.count] =
                column->cell(view, ((const void *const *)rows)[cells_index], column->which);
            is_used |= cells[table.columns.count].text != NULL;
        }
        if (is_used)
            LIST_ADD(table.columns, column);
    }
    if (table.rows.count || (table.remark && view->limit))
        LIST_ADD(*tables, memcpy(NEW(struct table), &table, sizeof table));
}

const char *table_first_title(const struct table *table) {
    const char *title = table->columns.items[0]->title;
    return table->count > table->rows.count
               ? arena_format("%s (%zu of %zu)", title, table->rows.count, table->count)
               : title;
}

struct cell cell_of_count(uint64_t count) {
    return (struct cell){text_count(count), .value = (double)count};
}

struct cell cell_of_time(uint64_t ns) {
    return (struct cell){text_duration(ns), .value = (double)ns};
}

struct cell cell_of_text(const char *text) {
    return (struct cell){.text = text ? text_printable(text) : NULL};
}

struct cell cell_of_place(frame_namer *name, const struct frame *frame) {
    return (struct cell){text_printable(name(frame)), .place = frame};
}

struct cell total_count_cell(const struct view *view, const void *row, unsigned which) {
    (void)view;
    return cell_of_count(((const struct total *)row)->costs[which]);
}

struct cell total_time_cell(const struct view *view, const void *row, unsigned which) {
    (void)view;
    const uint64_t *costs = ((const struct total *)row)->costs;
    return which == COST_GPU_NS && !costs[COST_GPU_SAMPLES] ? (struct cell){0}
                                                            : cell_of_time(costs[which]);
}
