#include "gate/schedules.h"

void schedule_check_add(struct schedule_check *check, uint64_t round, uint64_t amount) {
    if (check->visits.count && check->visits.items[check->visits.count - 1].round == round)
        check->visits.items[check->visits.count - 1].amount += amount;
    else
        LIST_ADD(check->visits, (struct visit){round, amount});
}

/* In their amounts, and in the pauses after them. */
static bool are_alike(const struct visit *one, const struct visit *other) {
    return one->amount == other->amount &&
           one[1].round - one->round == other[1].round - other->round;
}

/* The fewest visits after which they repeat, by the longest start that is also an end. */
static size_t period_of(const struct visit visits[], size_t count) {
    struct arena_mark mark = arena_mark();
    size_t *overlaps = NEW_ARRAY(size_t, count), overlap = 0;
    for (size_t i = 1; i < count; i++) {
        while (overlap && !are_alike(&visits[i], &visits[overlap]))
            overlap = overlaps[overlap - 1];
        overlaps[i] = overlap += are_alike(&visits[i], &visits[overlap]);
    }
    arena_release(mark);
    return count - overlap;
}

/* A schedule must have come round twice, and hold from the first round to the last. */
void schedule_check_end(struct schedule_check *check, uint64_t first_round, uint64_t last_round) {
    const struct visit *visits = check->visits.items;
    size_t count = check->visits.count;
    if (!count)
        return;
    size_t period = count > 1 ? period_of(visits, count - 1) : 1;
    check->is_irregular |= 2 * period >= count;
    if (!check->is_irregular) {
        uint64_t rounds = visits[period].round - visits->round;
        check->is_irregular = visits->round - first_round > rounds ||
                              last_round - visits[count - 1].round > rounds ||
                              visits[count - 1].amount != visits[count - 1 - period].amount;
        for (size_t i = 0; i < period; i++)
            check->burst += visits[i].amount;
    }
    check->visits.count = 0;
}
