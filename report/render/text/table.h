/* Draws any table for a terminal. In a narrow one the names shrink, and then the last columns are
 * left out. */
#pragma once

#include "render/text/terminal.h"
#include "tables/table.h"

/* A blank line comes before each, but not between those of the overview. */
void text_put_tables(struct output *out, table_list tables);
