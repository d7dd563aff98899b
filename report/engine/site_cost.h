/* What a set of one process's sites costs under a rule, and how much of that could go. */
#pragma once

#include "engine/site_rule.h"

enum {
    COSTLY_NS = 10 * 1000 * 1000,
    MEASURABLE_NS = 1000 * 1000, /* A smaller saving would be lost in a run's noise. */
};

/* Shares of the time. What is ordinary CUDA when it is cheap needs more to be an error. */
static const double COSTLY_SHARE = 0.01, NOTABLE_SHARE = 0.02, COSTLY_SHARE_IF_ORDINARY = 0.05;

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

/* The threshold of an error. */
bool group_is_costly(struct group_cost group, const struct process *process);

/* The time that a process spent waiting for work that it had launched. */
uint64_t process_waiting_ns(const struct process *process);

uint64_t sites_median_ns(site_list sites);

/* Equal for calls that ask the same thing. */
uint64_t site_query_hash(const struct site *site);
