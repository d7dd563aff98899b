/* Lines of a long run that the rings no longer show. Their sites still count the most work that
 * came between two of their calls, which tells one that recurs from one of the warm-up. */
#pragma once

#include "gate/nests.h"

bool line_is_lost(const struct nest *nest, const struct nest_line *line);

/* Gives each lost line its start, its burst and its spread. */
void lost_lines_settle(struct nest *nest);
