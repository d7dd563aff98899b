/* What a set of one process's sites costs under a rule, and how much of that could go. */
#pragma once

#include "engine/site_rule.h"

/* From this on, a few repeats are enough for a finding. */
enum { NOTICEABLE_COST_NS = 10 * 1000 * 1000 };

struct group_cost {
    uint64_t calls, repeats, distinct_queries;
    uint64_t avoidable_ns;
    uint64_t wall_ns;   /* of that, the part on the thread that has the most */
    uint64_t around_ns; /* likewise, of the time between the calls */
    uint64_t start_up_ns;
    bool hides_waiting;
    bool overlaps_gpu; /* Over a quarter of the calls came while the GPU may have been at work. */
};

struct group_cost group_cost_of(const struct site_rule *how, site_list sites);

/* For a rule about something other than the time in the calls. */
struct cost cost_is_elsewhere(const struct site *site, uint64_t typical_ns);

/* That much, and a hundredth of the run. */
bool group_is_noticeable(struct group_cost group, const struct process *process);

/* The time that a process spent waiting for work that it had launched. */
uint64_t process_waiting_ns(const struct process *process);

uint64_t sites_median_ns(site_list sites);

/* Equal for calls that ask the same thing. */
uint64_t site_query_hash(const struct site *site);
