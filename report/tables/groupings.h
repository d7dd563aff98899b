/* The tables that add a ledger's charges up by some key. */
#pragma once

#include "tables/table.h"

/* In the order of a report. */
void tables_add_groupings(table_list *tables, const struct view *view);

/* What each graph holds. The costliest comes first. */
void tables_add_graphs(table_list *tables, const struct view *view, bool shows_all_graphs);
