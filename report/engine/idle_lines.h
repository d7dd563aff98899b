/* The user's lines at which much of the GPU's time is lost, for the rules about idle time. */
#pragma once

#include "engine/rule.h"

/* Those with a tenth or more of the steady state. Sampled sites are left out, and so is a statement
 * that has a finding, unless that explains less than half of its idle time. */
total_list idle_lines_of(const struct analysed_run *run, enum idle_cause cause);

typedef bool host_selector(const struct analysed_run *run, const struct site *site);

/* The idle time at sampled sites, however little, that no earlier finding stands for. */
charge_list host_charges_of(const struct analysed_run *run, host_selector *selects);

/* Of the steady state. A few milliseconds count as none. */
double idle_share(const struct analysed_run *run, const struct total *total);

site_list idle_line_sites(const struct total *line);
