/* The totals of a run as a baseline holds them: line by line, under the loop whose rounds they grow
 * with. Such a loop, with all that lies in it, is a nest. */
#pragma once

#include "gate/loop_names.h"
#include "gate/product_lines.h"
#include "gate/schedules.h"

/* Where a line's text stands, and who calls that; there may be several of each. These only serve to
 * name the one that has grown. */
struct line_place {
    const char *function, *around, *around_caller; /* as in struct census_call */
    uint64_t total;                                /* after the warm-up */
    census_calls calls;                            /* not stored */
};

/* One measure of the calls in a nest that agree in their API, kernel and source text. */
struct nest_line {
    size_t measure;
    const char *api, *kernel;
    struct loop_name place;
    bool is_inner, follows_clock; /* The first says that it lies in an inner loop. */
    uint64_t total, start;        /* The start is the part that does not grow with the run. */
    double spread;                /* the standard deviation of its count in a round */
    uint64_t burst; /* Instead, for one that keeps to a schedule: its calls in one turn of that. */
    double drift;   /* Its count in a late round less that in a mean one, if chance does not explain
                       it. */
    uint64_t
        unit; /* If it tells the run's length: the most calls of one stack after the warm-up. */
    LIST(struct line_place *) places;

    /* These are not stored. */
    census_calls calls;
    uint64_t most_of_one_stack;
    struct round_tally {
        uint64_t round, in_round, rounds_hit; /* the latest in which it came */
        double sum, squares, late_sum;
        struct schedule_check schedule;
        bool comes_late; /* in the later half of the rounds of some process */
    } ring;
};

struct nest {
    const struct loop_name *name; /* may be NULL */
    uint64_t rounds, warm_up;
    LIST(struct nest_line *) lines;
    product_lines products; /* only in a baseline */
    /* A window holds only the steady steps that were in the rings, with the calls of all threads.
     * Its lines have no API and no kernel. */
    bool is_window;
    uint64_t unseen_rounds; /* those that it leaves out */

    const struct census_loop *loop; /* NULL if it was read from a file */
    struct index by_key, by_place;
    uint64_t ring_rounds, earlier_rounds; /* The second are those of earlier processes. */
    uint64_t late_rounds;                 /* those in the later half of each ring */
    uint64_t ring_marks, processes;       /* The first also counts the rounds that are not whole. */
    bool has_several_threads;
};

typedef LIST(struct nest *) nest_list;

struct nests {
    nest_list of_loops;
    struct nest *rest; /* It has no rounds, and all that is in none of those. NULL if unknown. */
    bool knows_products;
};

/* Those after the warm-up. */
static inline uint64_t nest_steady_rounds(const struct nest *nest) {
    return nest->rounds - nest->warm_up;
}

/* Its mean count in those rounds of the ring in which it came; 0 if there are none. */
static inline double nest_line_per_visit(const struct nest_line *line) {
    return line->ring.rounds_hit ? line->ring.sum / (double)line->ring.rounds_hit : 0;
}

/* Equal for one line in two runs, whichever function or file it has moved to. */
uint64_t nest_line_key(const struct nest_line *line);

/* The nest for a call: one of a loop around it, or else NULL. */
typedef const struct census_loop *nest_chooser(const struct census_call *call, const void *context);

struct nests nests_by(const struct report *report, census_calls calls, nest_chooser *choose,
                      const void *context);

/* For a new baseline. */
struct nests nests_of(const struct report *report);

/* NULL for a run without steps. */
struct nest *nest_of_window(const struct report *report);

/* The nest's line that agrees with `wanted`; a copy of that is added if there is none. */
struct nest_line *nest_line_like(struct nest *nest, struct nest_line wanted);
