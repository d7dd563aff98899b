/* Whether what a holder keeps goes on rising. That is judged by counts of allocations and launches,
 * so a busy machine hardly changes it. */
#pragma once

#include "steps/steps.h"

enum trend_kind {
    TREND_LEVEL,
    TREND_COLLECTED, /* It kept more and more blocks throughout a loop, and other work followed. */
    TREND_SWELLS,    /* Its blocks get larger, as those of a cache of keys and values do. */
    TREND_PILES_UP,  /* It keeps more and more blocks, to the end. */
};

struct trend {
    enum trend_kind kind;
    bool has_piled_up;   /* up to its own last allocation, however early that was */
    bool is_beside_work; /* The program launched far more than it would take to fill the blocks. */
    bool may_go_on;      /* In a longer run, it would probably rise further. */
    uint64_t bytes;      /* that it has gained, at least */
    double step_bytes;   /* what stays of each step; 0 if that is unknown */
    double block_bytes;  /* the mean size of the blocks that pile up */
};

/* `steps` are those of its process, and may be NULL. */
struct trend trend_of(struct symbolizer *symbolizer, const struct holder *holder,
                      const struct steps *steps);

/* The most that it holds in a usual stretch of its allocations. */
uint64_t holder_usual_bytes(const struct holder *holder);

/* Whether it comes near its most only now and then, as where the data decides. */
bool holder_varies(const struct holder *holder, const struct steps *steps);
