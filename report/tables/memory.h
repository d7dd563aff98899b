/* The lines that held the GPU's memory at its peak. */
#pragma once

#include "analysis/report.h"
#include "tables/table.h"

/* A view with few rows leaves out a peak of under 1 MiB. */
void tables_add_memory(table_list *tables, const struct view *view, const struct report *report);
