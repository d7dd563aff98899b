/* The helper for rules about a call that repeats. It decides which sites are at fault, and which of
 * them share a cause.
 *
 * Each stack is tested by itself first, so that a helper's one wasteful caller does not take the
 * harmless ones with it. What is left is tested again by the line that it passes through, which
 * catches recursion and unrolled code, and last as a whole, which catches one mistake made in many
 * places. Then each stack is tested across the workers of a pool.
 */
#pragma once

#include "engine/gain.h"

struct cost {
    uint64_t ns;
    bool hides_waiting; /* Some of the time may have gone to the GPU's work, and is left out. */
    uint64_t around_ns; /* the host's time between the calls, which a fix may remove with them */
};

struct site_rule {
    const struct rule *rule;

    /* Two tests, because the gate must be able to leave out the one that looks at a clock. */
    bool (*selects)(const struct site *site);
    /* `gap_ns` is the usual pause until its line is reached again. May be NULL. */
    bool (*has_timing)(const struct site *site, uint64_t gap_ns);
    /* Asked last, since it may read symbols. May be NULL. */
    bool (*is_exempt)(const struct analysed_run *run, const struct site *site);

    uint64_t (*repeats)(const struct site *site); /* NULL: all but one call for each thread */
    uint64_t min_repeats;                         /* 0: the usual number */
    bool repeats_across_stacks; /* Calls with one key repeat each other, wherever they are made. */
    bool spreads;               /* Many sites that are each harmless may add up to a finding. */

    /* The cost of all of a site's calls, less what is not avoidable. NULL: their time. */
    struct cost (*cost)(const struct site *site, uint64_t typical_ns);
    bool has_saving;

    /* What the fix does in the replay, which then decides saving and severity. 0 for no replay. */
    unsigned edit;
    bool is_gain_a_limit;

    /* Adds the headline, the evidence and the advice. NULL leaves that to the caller. */
    void (*describe)(const struct analysed_run *run, struct finding *finding);
};

/* One finding for each cause. */
finding_list site_rule_apply(const struct site_rule *how, const struct analysed_run *run);
