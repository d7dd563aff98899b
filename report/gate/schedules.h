/* Tells a line that keeps to a schedule, as logging in every tenth step does, from one that comes
 * by chance. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

struct visit {
    uint64_t round, amount;
};

/* All zeroes is a new one. */
struct schedule_check {
    LIST(struct visit) visits; /* in the current process */
    uint64_t burst; /* the calls in one turn of the schedule, summed over the processes */
    bool is_irregular;
};

void schedule_check_add(struct schedule_check *check, uint64_t round, uint64_t amount);

/* After the visits of a process whose rounds were these. */
void schedule_check_end(struct schedule_check *check, uint64_t first_round, uint64_t last_round);
