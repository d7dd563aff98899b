/* Counts the sites of a process anew, from the latest calls in its ring. */
#pragma once

#include "profile/model.h"

/* When the site's first call began. */
uint64_t site_first_ns(const struct site *site);

/* Removes the calls that began before then, and the sites that have no other. The times of the rest
 * count from there. */
void recount_sites(struct process *process, uint64_t from_ns);
