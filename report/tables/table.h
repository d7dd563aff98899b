/* A table declares its columns once. Text, markdown, HTML and `top` draw any table. */
#pragma once

#include "analysis/ledger.h"
#include "phrases/places.h"

/* How the tables are to be made. */
struct view {
    const struct ledger *ledger;
    frame_namer *frame, *line; /* a place with its function, and without */
    size_t limit;              /* of rows */
    const void *context;       /* for the columns of one table */
};

struct cell {
    const char *text;          /* printable; NULL where the row has none */
    double value;              /* of a number, to sort by; of a bar, its share */
    const char *whole;         /* where the text leaves some of it out */
    const struct frame *place; /* that the text names */
    const char *colour;        /* of a bar, as the page's style calls it */
};

enum column_style {
    COLUMN_NUMBER,
    COLUMN_NAME,    /* It is shortened where room is scarce. */
    COLUMN_WORDS,   /* a few, which are shown whole or not at all */
    COLUMN_PROSE,   /* the last one, which is wrapped instead */
    COLUMN_BENEATH, /* In a terminal, it has a line of its own. */
    COLUMN_MARK,    /* A row that has one stands out. */
    COLUMN_DETAIL,  /* a number for which only the page has room */
    COLUMN_BAR,     /* only on the page */
};

typedef struct cell cell_function(const struct view *view, const void *row, unsigned which);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads best */
struct column {
    const char *title;
    enum column_style style;
    cell_function *cell;
    unsigned which; /* for a function that serves several columns */
};

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})

struct table {
    const char *name;           /* one word, by which the page knows it */
    const char *title, *remark; /* The remark may be NULL. */
    bool is_account;            /* a part of the overview, whose rows need no headings */
    size_t count;               /* of all rows, shown or not */

    LIST(const struct column *) columns; /* without those that are empty */
    LIST(struct cell *) rows;            /* each with a cell for each column */
};

typedef LIST(const struct table *) table_list;

/* Adds a table of the first rows that the view allows, unless that has none and no remark. `rows`
 * are pointers. `table.count` may be left at 0 if it is that of `rows`. */
void table_add(table_list *tables, struct table table, const struct column columns[],
               const struct view *view, const void *rows, size_t count);

/* The first column's title, which says how many rows are left out. */
const char *table_first_title(const struct table *table);

struct cell cell_of_count(uint64_t count);
struct cell cell_of_time(uint64_t ns);
struct cell cell_of_text(const char *text);
struct cell cell_of_place(frame_namer *name, const struct frame *frame);

/* For rows that are totals. `which` is an enum cost_kind. */
cell_function total_count_cell, total_time_cell;
