/* What a fix gains, by the replay. */
#pragma once

#include "engine/rule.h"
#include "timeline/replay.h"

struct gain {
    /* The replay cannot judge calls that lie mostly outside its window, or on a thread that gives
     * the GPU no work. All else is then 0. */
    bool is_known;
    bool is_trusted;
    bool is_gpu_shared; /* The figures are then those of a run alone, and no saving for this one. */
    uint64_t summed_ns; /* in the whole run, over all processes */
    double share;       /* of the steady state, in the process that gains most */
    uint64_t step_ns, fixed_step_ns; /* in that process; 0 without steps */
};

struct fix {
    site_list sites; /* Their calls in the run and in the window give the scale between the two. */
    site_list consequences; /* calls that go away with them */
    unsigned edit;          /* for both, and for the calls that follow the sites up */
    bool follows_errors; /* Only what is left to gain once the earlier errors are fixed counts. */
};

struct gain gain_of(const struct analysed_run *run, struct fix fix);

static inline struct gain finding_gain(const struct analysed_run *run,
                                       const struct finding *finding, unsigned edit) {
    return gain_of(run, (struct fix){finding->sites, finding->consequences, .edit = edit});
}

/* For a gain that several findings share. What it does to a step is left out. */
struct gain gain_part(struct gain whole, double part);

/* The threshold of an error, for a rule that asks for this share of the steady state. */
bool gain_is_costly(struct gain gain, double least_share);

/* Makes a known gain the finding's saving and share. The severity is left to the caller. */
void finding_take_gain(struct finding *finding, struct gain gain, bool is_a_limit);

/* How often the sites are called in a steady step of their first process; 0 without steps. */
double sites_calls_per_step(const struct analysed_run *run, site_list sites);

/* Processes that ran side by side each gain their part at the same time. */
uint64_t finding_wall_saving_ns(const struct finding *finding, uint64_t summed_ns);
