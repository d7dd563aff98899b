/* The tables that account for a usual step, or without steps for the steady state. */
#pragma once

#include "analysis/report.h"
#include "tables/table.h"

/* Unless the view has no limit, slight rows are summed up in a last one. `gpu` may be NULL. */
void tables_add_overview(table_list *tables, const struct view *view,
                         const struct gpu_summary *gpu);

/* Unless the view has no limit, they are left out while they add under 1%. */
void tables_add_stalls(table_list *tables, const struct view *view, const struct report *report);

/* Only for a run without GPU time. */
void tables_add_host(table_list *tables, const struct view *view, const struct report *report);
