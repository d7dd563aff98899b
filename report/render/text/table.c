#include "render/text/table.h"

#include "base/amounts.h"
#include "base/text.h"

enum { MARGIN = 2, GAP = 2, NARROWEST_NAME = 22, AMOUNT_WIDTH = 9, ROOM_FOR_PROSE = 28 };

static const char *text_at(const struct table *table, const struct cell *cells, size_t column) {
    if (!cells)
        return column ? table->columns.items[column]->title : table_first_title(table);
    return cells[column].text                                     ? cells[column].text
           : table->columns.items[column]->style == COLUMN_NUMBER ? "-"
                                                                  : "";
}

/* 0 for a column that has no place in the grid. */
static size_t natural_width(const struct table *table, size_t column) {
    enum column_style style = table->columns.items[column]->style;
    if (style == COLUMN_BENEATH || style == COLUMN_DETAIL || style == COLUMN_BAR)
        return 0;
    uint64_t width = !table->is_account ? text_width(text_at(table, NULL, column))
                     : column           ? 0
                                        : AMOUNT_WIDTH;
    FOR_EACH (cells, table->rows)
        raise_to(&width, text_width(text_at(table, cells, column)));
    return style == COLUMN_PROSE && width > ROOM_FOR_PROSE ? ROOM_FOR_PROSE : width;
}

/* A place is what the reader acts on, so it gives way last. */
static size_t spare_width(const struct table *table, size_t column, const size_t widths[]) {
    return table->rows.items[0][column].place ? widths[column] / 2 : widths[column];
}

static size_t *widths_of(const struct output *out, const struct table *table) {
    size_t *widths = NEW_ARRAY(size_t, table->columns.count), used = 0, room = terminal_width(out);
    for (size_t i = 0; i < table->columns.count; i++) {
        widths[i] = natural_width(table, i);
        used += widths[i] ? GAP + widths[i] : 0;
    }
    for (size_t last = table->columns.count; used > room && last > 1;) {
        size_t *widest = NULL;
        FOR_EACH (column, table->columns)
            if (column->style == COLUMN_NAME && widths[column_index] > NARROWEST_NAME &&
                (!widest || spare_width(table, column_index, widths) >
                                spare_width(table, (size_t)(widest - widths), widths)))
                widest = &widths[column_index];
        if (widest)
            --*widest, used--;
        else if (widths[--last])
            used -= GAP + widths[last], widths[last] = 0;
    }
    widths[0] += table->is_account ? 0 : less(room, used);
    return widths;
}

/* `cells` is NULL for the headings. */
static void put_row(struct output *out, const struct table *table, const size_t widths[],
                    const struct cell *cells) {
    enum style style = cells ? STYLE_PLAIN : STYLE_DIM;
    const char *line = "", *prose = "", *beneath = NULL;
    size_t padding = MARGIN;
    FOR_EACH (column, table->columns) {
        const char *text = text_at(table, cells, column_index);
        const struct frame *place = cells ? cells[column_index].place : NULL;
        size_t width = widths[column_index];
        style = cells && column->style == COLUMN_MARK && *text ? STYLE_YELLOW : style;
        if (cells && column->style == COLUMN_BENEATH)
            beneath = arena_format("%s %s", column->title, text);
        if (column->style == COLUMN_PROSE && *text) {
            line = arena_format("%s%*s", line, (int)padding, "");
            prose = text;
        } else if (width) {
            text = place ? phrase_fitted(text, place, width) : name_fitted(text, width);
            size_t blank = less(width, text_width(text)),
                   before = column->style == COLUMN_NUMBER ? blank : 0;
            line = *text ? arena_format("%s%*s%s", line, (int)(padding + before), "", text) : line;
            padding = (*text ? 0 : padding) + blank - before + GAP;
        }
    }
    terminal_paragraph(out, style, line, prose);
    if (beneath)
        terminal_paragraph(out, STYLE_DIM, "    ", beneath);
}

static void put_table(struct output *out, const struct table *table) {
    if (table->is_account)
        terminal_line(out, STYLE_BOLD, arena_format("  %-8s  %s", table->title, table->remark));
    else if (table->remark)
        terminal_paragraph(out, STYLE_PLAIN, "  ", table->remark);
    if (!table->rows.count)
        return;
    const size_t *widths = widths_of(out, table);
    if (!table->is_account)
        put_row(out, table, widths, NULL);
    FOR_EACH (cells, table->rows)
        put_row(out, table, widths, cells);
}

void text_put_tables(struct output *out, table_list tables) {
    FOR_EACH (table, tables) {
        if (!table_index || !table->is_account)
            terminal_blank_line(out);
        put_table(out, table);
    }
}
