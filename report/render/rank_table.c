#include "render/rank_table.h"

#include "base/text.h"
#include "render/terminal.h"

enum { NAME, STEPS, STEP_TIME, BUSY, NCCL, MARK, COLUMNS };

struct row {
    const char *cells[COLUMNS];
};

static const char *nccl_text(const struct rank *rank) {
    double share = rank_share(rank, rank->nccl_ns);
    if (rank->has_nccl_in_graph)
        return "in a graph";
    if (!rank->nccl_ns)
        return rank->window_ns ? "none" : "-";
    uint64_t ns = (uint64_t)(share * (double)(rank->step_ns ? rank->step_ns : rank->window_ns));
    return arena_format("%s (%s)", text_duration(ns), text_share(share));
}

static struct row row_of(const struct rank *rank) {
    return (struct row){{text_printable(process_label(rank->process)),
                         rank->steps ? text_count(rank->steps) : "-",
                         rank->step_ns ? text_duration(rank->step_ns) : "-",
                         rank->window_ns ? text_share(rank_share(rank, rank->busy_ns)) : "-",
                         nccl_text(rank), rank->is_waited_for ? "← waited for" : ""}};
}

typedef LIST(struct row) row_list;

/* The first is the heading. */
static row_list rows_of(const struct ranks *ranks, size_t limit) {
    size_t marked = 0, count = ranks->list.count;
    FOR_EACH (rank, ranks->list)
        marked += rank.is_waited_for;
    size_t room[] = {marked < limit ? limit - marked : 1, marked < limit ? marked : limit - 1};
    row_list rows = {0};
    LIST_ADD(rows,
             (struct row){{count > limit ? arena_format("rank (%zu of %zu)", limit, count) : "rank",
                           "steps", "step time", "GPU busy", "in NCCL", ""}});
    FOR_EACH (rank, ranks->list) {
        if (room[rank.is_waited_for]) {
            room[rank.is_waited_for]--;
            LIST_ADD(rows, row_of(&rank));
        }
    }
    return rows;
}

const char *phrase_marked_ranks(const struct ranks *ranks) {
    enum { NAMED_RANKS = 4 };
    const char *numbers = NULL;
    size_t count = 0;
    FOR_EACH (rank, ranks->list)
        if (rank.is_waited_for && count++ < NAMED_RANKS)
            numbers = text_join(numbers, ", ", arena_format("%d", rank.process->rank));
    return arena_format("rank%s %s%s", count > 1 ? "s" : "", numbers,
                        count > NAMED_RANKS ? arena_format(" and %zu more", count - NAMED_RANKS)
                                            : "");
}

static const char *conclusion_of(const struct ranks *ranks) {
    const char *lag = text_share(ranks->lag);
    switch (ranks->evidence) {
    case RANKS_BY_NCCL:
        return arena_format("The others wait in NCCL for %s, for about %s of their time.",
                            phrase_marked_ranks(ranks), lag);
    case RANKS_BY_STEP_TIME:
        return arena_format("The others probably wait for %s: their steps take %s less time.",
                            phrase_marked_ranks(ranks), lag);
    case RANKS_BY_GPU_WORK:
        return arena_format("The others probably wait for %s: their GPUs are idle for %s more of a "
                            "step.",
                            phrase_marked_ranks(ranks), lag);
    case RANKS_BALANCED:
        return ranks->list.items[0].nccl_ns
                   ? "No rank holds up the others."
                   : "No rank stands out. Without NCCL, a wait on the host cannot be seen.";
    default:
        return "Too little is known of these ranks to say whether one holds up the others.";
    }
}

void text_put_ranks(struct output *out, const struct ranks *ranks, size_t limit) {
    static const int widths[] = {36, 9, 10, 10, 15, 13, 0};
    if (!ranks->list.count)
        return;
    row_list rows = rows_of(ranks, limit);
    FOR_EACH (row, rows) {
        bool is_marked = *row.cells[MARK];
        int shown[COUNT_OF(widths)];
        memcpy(shown, widths, sizeof widths);
        shown[MARK] = is_marked ? widths[MARK] : 0;
        row.cells[NAME] = text_shorten(row.cells[NAME], (size_t)widths[NAME]);
        terminal_row(out,
                     !row_index  ? STYLE_DIM
                     : is_marked ? STYLE_YELLOW
                                 : STYLE_PLAIN,
                     shown, row.cells);
    }
    terminal_paragraph(out, STYLE_PLAIN, "  ", conclusion_of(ranks));
}

void markdown_put_ranks(FILE *file, const struct ranks *ranks, size_t limit,
                        const char *(*plain)(const char *)) {
    if (!ranks->list.count)
        return;
    fprintf(file, "\n### Ranks\n\n%s\n\n", conclusion_of(ranks));
    row_list rows = rows_of(ranks, limit);
    FOR_EACH (row, rows) {
        for (size_t column = 0; column < COLUMNS; column++)
            fprintf(file, "| %s ", plain(row.cells[column]));
        fputs(row_index ? "|\n" : "|\n|---|--:|--:|--:|--:|---|\n", file);
    }
}

json_t *html_ranks(const struct ranks *ranks) {
    if (!ranks->list.count)
        return json_null();
    json_t *table = json_array();
    row_list rows = rows_of(ranks, SIZE_MAX);
    FOR_EACH (row, rows)
        json_array_append_new(table, json_text_list((string_list){row.cells, COLUMNS}));
    return json_pack("{so ss}", "table", table, "conclusion", conclusion_of(ranks));
}

static json_t *json_count_if(bool is_known, uint64_t count) {
    return is_known ? json_count(count) : json_null();
}

/* clang-format off */

json_t *json_ranks(const struct ranks *ranks) {
    static const char *const signs[] = {
        [RANKS_BY_NCCL] = "nccl", [RANKS_BY_STEP_TIME] = "step-time", [RANKS_BY_GPU_WORK] = "gpu-work"};
    if (!ranks->list.count)
        return json_null();
    json_t *array = json_array();
    FOR_EACH (rank, ranks->list)
        json_array_append_new(array, json_pack("{si so si so so so so so sb ss?}",
            "rank", rank.process->rank,
            "host", json_text(rank.process->host),
            "pid", rank.process->pid,
            "steps", json_count_if(rank.steps, rank.steps),
            "step_ns", json_count_if(rank.steps, rank.step_ns),
            "window_ns", json_count_if(rank.window_ns, rank.window_ns),
            "busy_ns", json_count_if(rank.window_ns, rank.busy_ns),
            "nccl_ns", json_count_if(rank.window_ns && !rank.has_nccl_in_graph, rank.nccl_ns),
            "waited_for", rank.is_waited_for,
            "evidence", rank.is_waited_for ? signs[ranks->evidence] : NULL));
    return array;
}

/* clang-format on */
