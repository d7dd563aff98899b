/* The totals of a run as a baseline holds them: line by line, under the loop whose rounds they grow
 * with. Such a loop, with all that lies in it, is a nest. */
#pragma once

#include <jansson.h>

#include "gate/census.h"

/* One measure of the calls in a nest that agree in their API, kernel and source text. */
struct nest_line {
    size_t measure;
    const char *api, *kernel;
    struct loop_name place;
    bool is_inner, follows_clock; /* The first says that it lies in an inner loop. */
    uint64_t total, start;        /* The start is the part that does not grow with the run. */
    double spread;                /* the standard deviation of its count in a round */
    uint64_t
        unit; /* If it tells the run's length: the most calls of one stack after the warm-up. */

    /* These are not stored. */
    census_calls calls;
    uint64_t most_of_one_stack;
    struct round_tally {
        uint64_t round, in_round, rounds_hit; /* the latest in which it came */
        double sum, squares;
        bool comes_late; /* in the later half of the rounds of some process */
    } ring;
};

struct nest {
    const struct loop_name *name; /* may be NULL */
    uint64_t rounds, warm_up;     /* No rounds stands for all that is in no nest. */
    LIST(struct nest_line *) lines;

    const struct census_loop *loop; /* NULL if it was read from a file */
    struct index by_key;
    uint64_t ring_rounds;
    bool has_several_threads;
};

typedef LIST(struct nest *) nest_list;

/* Equal for one line in two runs, whichever function or file it has moved to. */
uint64_t nest_line_key(const struct nest_line *line);

/* The nest for a call: one of a loop around it, or else NULL. */
typedef const struct census_loop *nest_chooser(const struct census_call *call, const void *context);

/* The first holds what is in no nest. */
nest_list nests_by(const struct report *report, census_calls calls, nest_chooser *choose,
                   const void *context);

/* For a new baseline. */
nest_list nests_of(const struct report *report);

json_t *nests_json(nest_list nests);

/* Returns NULL, or what is wrong. */
const char *nests_parse(nest_list *nests, json_t *list);
