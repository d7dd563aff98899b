/* Runs the recent calls again on the model, with a fix applied. The host takes the time that it
 * took between calls, and waits for as long as the modelled GPU makes it. */
#pragma once

#include "timeline/timeline.h"

/* What a fix does to a site's calls in the window. */
enum edit {
    EDIT_NO_HOST_TIME = 1 << 0,
    EDIT_NO_WAIT = 1 << 1,
    EDIT_NO_WORK = 1 << 2,
    EDIT_NO_SHORT_GAP = 1 << 3, /* the host's time in getting to the call */
    EDIT_NO_LONG_GAP = 1 << 4,
    EDIT_FUSED = 1 << 5,
    EDIT_NO_BARRIER = 1 << 6,
    EDIT_SPARES_LAST_WAIT = 1 << 7, /* A step with no other wait keeps the last of these. */
    EDIT_PINNED = 1 << 8,           /* The copy is as fast as a bus allows. */
    EDIT_UPLOADED = 1 << 9,         /* The graph has been launched before. */
    EDIT_KEPT_ON_DEVICE = 1 << 10,  /* What the host did with a value becomes a launch. */
    EDIT_NO_SAMPLED_TIME = 1 << 11, /* for a site of the host's: its part of each gap */
    EDIT_SHORTER = 1 << 12,         /* Only a part of the work's time is left. */

    EDIT_REMOVED = EDIT_NO_HOST_TIME | EDIT_NO_WAIT | EDIT_NO_WORK,
};

static inline bool edit_makes_launch(unsigned edit, const struct site *site) {
    return edit & EDIT_KEPT_ON_DEVICE && site->direction == TO_HOST;
}

/* All zeroes changes nothing. */
struct edits {
    uint64_t digest; /* equal for the same edits, in whichever order they were added */
    struct index by_site, work_left;
    bool removes_shim; /* its own time before and after each call */
    bool is_generous;  /* Work is longer by its error, and the launches that a fix adds are free. */
    unsigned any;      /* all that some site has */
};

void edits_add(struct edits *edits, const struct site *site, unsigned edit);

/* Of two fixes of one site's work, the one that leaves less counts. */
void edits_shorten(struct edits *edits, const struct site *site, double part_left);
double edits_work_left(const struct edits *edits, const struct site *site);

unsigned edits_at(const struct edits *edits, const struct site *site);

/* How long the window would take. */
struct replayed replay_window(const struct timeline *timeline, const struct edits *edits);
