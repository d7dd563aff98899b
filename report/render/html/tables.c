/* Any table, for the page to draw and to sort. */
#include "base/text.h"
#include "render/html/data.h"

enum { MAX_TEXT_WIDTH = 400 };

json_t *html_text_number(struct html_texts *texts, const char *text) {
    text = text ? text : "";
    uint64_t *number = index_number(&texts->numbers, hash_text(0, text));
    if (!*number) {
        json_array_append_new(texts->list,
                              json_text(text_shorten(text_printable(text), MAX_TEXT_WIDTH)));
        *number = json_array_size(texts->list);
    }
    return json_count(*number - 1);
}

json_t *html_tables(struct html_texts *texts, table_list tables) {
    static const char *const styles[] = {
        [COLUMN_NUMBER] = "amount", [COLUMN_NAME] = "name",     [COLUMN_WORDS] = "name",
        [COLUMN_PROSE] = "prose",   [COLUMN_BENEATH] = "prose", [COLUMN_MARK] = "mark",
        [COLUMN_DETAIL] = "amount", [COLUMN_BAR] = "share"};
    json_t *array = json_array();
    FOR_EACH (table, tables) {
        json_t *columns = json_array(), *flat = json_array();
        FOR_EACH (column, table->columns)
            json_array_append_new(columns, json_pack("[ss]", column->title, styles[column->style]));
        FOR_EACH (cells, table->rows) {
            for (const struct cell *cell = cells; cell < cells + table->columns.count; cell++) {
                json_array_append_new(flat, html_text_number(texts, cell->text));
                json_array_append_new(
                    flat, cell->value < 1 && cell->value > 0
                              ? json_real(cell->value)
                              : json_count(cell->value < 1e18 ? (uint64_t)cell->value : 0));
                json_array_append_new(
                    flat, html_text_number(texts, cell->colour ? cell->colour : cell->whole));
            }
        }
        json_array_append_new(array, json_pack("{ss ss so sb so so}", "name", table->name, "title",
                                               table->title, "remark", html_text(table->remark),
                                               "is_account", table->is_account, "columns", columns,
                                               "cells", flat));
    }
    return array;
}
