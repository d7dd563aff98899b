/* The table of the lines whose GPU time differs between two runs. */
#pragma once

#include "analysis/report.h"
#include "tables/table.h"

/* For a usual step, or else for the steady state. It adds nothing unless both have GPU time. */
void tables_add_changes(table_list *tables, const struct view *view, const struct report *old,
                        const struct report *now);
