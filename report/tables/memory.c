#include "tables/memory.h"

#include "base/text.h"
#include "phrases/memory.h"

enum { LINE, BYTES, BLOCKS };

static struct cell line_cell(const struct view *view, const void *row, unsigned which) {
    const struct held_line *line = row;
    if (which == LINE)
        return line->trace ? cell_of_place(view->frame, trace_location(line->trace))
                           : cell_of_text(UNSEEN_LINES);
    if (which == BYTES)
        return (struct cell){text_bytes(line->held.bytes), .value = (double)line->held.bytes};
    return line->held.blocks ? cell_of_count(line->held.blocks) : (struct cell){0};
}

void tables_add_memory(table_list *tables, const struct view *view, const struct report *report) {
    enum { FEW_ROWS = 10, NOTABLE_BYTES = 1 << 20 };
    static const struct column columns[] = {{"held at the peak", COLUMN_NAME, line_cell, LINE},
                                            {"blocks", COLUMN_NUMBER, line_cell, BLOCKS},
                                            {"memory", COLUMN_NUMBER, line_cell, BYTES},
                                            {0}};
    const struct memory_use *memory = &report->memory;
    if (memory->at_peak.count &&
        (view->limit > FEW_ROWS || space_peak_bytes(memory->spaces.items[0]) >= NOTABLE_BYTES))
        table_add(tables,
                  (struct table){"holders", "Memory by line",
                                 .remark = phrase_memory(memory, report->run)},
                  columns, view, memory->at_peak.items, memory->at_peak.count);
}
