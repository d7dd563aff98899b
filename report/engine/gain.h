/* What a fix gains, by the replay. */
#pragma once

#include "engine/price.h"
#include "engine/rule.h"
#include "timeline/replay.h"

/* What is left to gain once the `earlier` findings are fixed. The replay cannot judge calls that
 * lie mostly outside its window, or on a thread that gives the GPU no work; the gain is then
 * zeroes. */
struct gain gain_after(const struct analysed_run *run, struct fix fix, finding_list earlier);

static inline struct gain gain_of(const struct analysed_run *run, struct fix fix) {
    return gain_after(run, fix, (finding_list){0});
}

static inline struct fix finding_fix(const struct finding *finding, unsigned edit, bool is_ideal) {
    return (struct fix){finding->sites, finding->consequences, edit, is_ideal, NULL};
}

/* For a gain that several findings share. What it does to a step is left out. */
struct gain gain_part(struct gain whole, double part);

/* How often the sites are called in a steady step of their first process; 0 without steps. */
double sites_calls_per_step(const struct analysed_run *run, site_list sites);
