/* Lines of a long run that the rings show too seldom, or not at all. Their sites still count the
 * most work that came between two of their calls. That tells a line that recurs from one of the
 * warm-up, and a schedule from chance. */
#pragma once

#include "gate/nests.h"

bool line_is_lost(const struct nest *nest, const struct nest_line *line);

/* Gives each lost line its start, its burst and its spread. */
void lost_lines_settle(struct nest *nest);
