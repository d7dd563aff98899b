/* The table of a job's ranks. */
#pragma once

#include "analysis/ranks.h"
#include "tables/table.h"

/* Beyond the view's limit, it shows the marked ranks and the first of the others. */
void tables_add_ranks(table_list *tables, const struct view *view, const struct ranks *ranks);
