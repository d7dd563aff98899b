/* The user's lines at which much of the GPU's time is lost, for the rules about idle time. */
#pragma once

#include "engine/rule.h"

/* Those with a tenth or more of the steady state. A statement that has a finding is left out,
 * unless that explains less than half of its idle time. */
total_list idle_lines_of(const struct analysed_run *run, enum idle_cause cause);

site_list idle_line_sites(const struct total *line);
