/* Says how to look inside a heavy kernel that no rule explains. */
#pragma once

#include "engine/analysed_run.h"

/* One sentence with the command of Nsight Compute for each such kernel of the user's. */
string_list next_tool_hints(const struct analysed_run *run, finding_list findings);
