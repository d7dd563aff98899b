/* Whether what a holder keeps goes on rising. That is judged by the run's progress and not by a
 * clock, so a busy machine does not change it. */
#pragma once

#include "steps/steps.h"

enum trend_kind {
    TREND_LEVEL,
    TREND_SWELLS,   /* Its blocks get larger, as those of a cache of keys and values do. */
    TREND_PILES_UP, /* It keeps more and more blocks. */
};

struct trend {
    enum trend_kind kind; /* up to the end of the run, or of its steps */
    /* For as long as it allocated, even if that was not for long: in blocks, and in any way. */
    bool has_piled_up, has_risen;
    bool is_beside_work; /* The program launched far more than it would take to fill the blocks. */
    uint64_t bytes;      /* that it has gained */
    double step_bytes;   /* what stays of each step; 0 if that is unknown */
    double block_bytes;  /* the mean size of the blocks that pile up */
};

/* `steps` are those of its process, and may be NULL. */
struct trend trend_of(const struct holder *holder, const struct steps *steps);

/* The most that it holds in a usual stretch of its allocations. */
uint64_t holder_usual_bytes(const struct holder *holder);

/* Whether that differs from one stretch to another, as where sizes depend on the data. */
bool holder_varies(const struct holder *holder);
