/* The table of APIs, which also has the calls that are too cheap to have a site. */
#pragma once

#include "tables/table.h"

void tables_add_apis(table_list *tables, const struct view *view);
