#include "tables/ranks.h"

#include "base/text.h"
#include "phrases/ranks.h"

enum { NAME, STEPS, STEP_TIME, BUSY, NCCL, MARK };

static const char *nccl_text(const struct rank *rank) {
    double share = rank_share(rank, rank->nccl_ns);
    if (rank->has_nccl_in_graph)
        return "in a graph";
    if (!rank->nccl_ns)
        return rank->window_ns ? "none" : "-";
    uint64_t ns = (uint64_t)(share * (double)(rank->step_ns ? rank->step_ns : rank->window_ns));
    return arena_format("%s (%s)", text_duration(ns), text_share(share));
}

static struct cell rank_cell(const struct view *view, const void *row, unsigned which) {
    (void)view;
    const struct rank *rank = row;
    double busy = rank_share(rank, rank->busy_ns);
    switch (which) {
    case NAME:
        return (struct cell){text_printable(process_label(rank->process)),
                             .value = rank->process->rank};
    case STEPS:
        return rank->steps ? cell_of_count(rank->steps) : (struct cell){0};
    case STEP_TIME:
        return rank->step_ns ? cell_of_time(rank->step_ns) : (struct cell){0};
    case BUSY:
        return (struct cell){rank->window_ns ? text_share(busy) : NULL, .value = busy};
    case NCCL:
        return (struct cell){nccl_text(rank), .value = rank_share(rank, rank->nccl_ns)};
    default:
        return cell_of_text(rank->is_waited_for ? "← waited for" : NULL);
    }
}

void tables_add_ranks(table_list *tables, const struct view *view, const struct ranks *ranks) {
    static const struct column columns[] = {{"rank", COLUMN_NAME, rank_cell, NAME},
                                            {"steps", COLUMN_NUMBER, rank_cell, STEPS},
                                            {"step time", COLUMN_NUMBER, rank_cell, STEP_TIME},
                                            {"GPU busy", COLUMN_NUMBER, rank_cell, BUSY},
                                            {"in NCCL", COLUMN_NUMBER, rank_cell, NCCL},
                                            {"", COLUMN_MARK, rank_cell, MARK},
                                            {0}};
    size_t marked = 0, limit = view->limit;
    FOR_EACH (rank, ranks->list)
        marked += rank.is_waited_for;
    size_t room[] = {marked < limit ? limit - marked : 1, marked < limit ? marked : limit - 1};
    LIST(const struct rank *) rows = {0};
    FOR_EACH (rank, ranks->list)
        if (room[rank.is_waited_for] && room[rank.is_waited_for]--)
            LIST_ADD(rows, &ranks->list.items[rank_index]);
    if (rows.count)
        table_add(tables,
                  (struct table){"ranks", "Ranks", phrase_ranks(ranks), .count = ranks->list.count},
                  columns, view, rows.items, rows.count);
}
