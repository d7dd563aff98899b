/* Chooses the loop whose rounds are the steps: the outermost that goes round at least ten times and
 * holds much of the work, unless another is wished for. */
#pragma once

#include "frames/trace.h"
#include "steps/markers.h"

/* What a loop is known by in another run or process. Lines move, so it has none. */
struct loop_name {
    const char *function, *file;
    const char *code; /* its statement, or "" */
};

/* How the busiest process marks its steps. */
struct step_lead {
    const struct site *marker;
    const struct frame *loop;
};

/* All zeroes is no wish. */
struct step_wish {
    const char *region;
    const char *file; /* with `line`, a loop or a line that comes once in each step */
    uint32_t line;
    const struct loop_name *loop;
    bool is_binding; /* Without it, the steps are inferred where the wish cannot be met. */
    const struct index *shared;   /* the keys of the markers that all ranks have; may be NULL */
    const struct step_lead *lead; /* for a process that has its marker too; may be NULL */
};

struct step_choice {
    const struct marker *marker; /* NULL for no steps */
    const struct frame *loop;    /* may be NULL */
};

struct step_choice step_choose(const struct process *process, struct symbolizer *symbolizer,
                               struct step_wish wish);

/* For a process that `--last` has cut. In a short stretch an inner loop would pass for the step, so
 * this keeps to the loop of the whole ring, unless that is over. */
struct step_choice step_choose_as_uncut(const struct process *process,
                                        struct symbolizer *symbolizer, struct step_wish wish);

/* NULL for no loop. */
const struct loop_name *loop_name_of(const struct frame *loop, const struct process *process);

/* Two loops that are both unknown count as one. */
bool loop_names_agree(const struct loop_name *one, const struct loop_name *other);
