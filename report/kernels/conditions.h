/* Which lanes take a branch. Where that is open, a lane goes both ways. */
#pragma once

#include "kernels/values.h"

struct condition {
    lane_set may_hold, may_fail;
};

/* A predicate register holds one as its number. An unknown one is open in every lane. */
struct condition condition_in(const struct value *value);
struct value condition_value(struct condition condition);
struct condition condition_negated(struct condition condition);

/* With `trusts_bounds`, an index is taken to be below any size that it is compared with. That
 * leaves out the code for the last few elements, which may well be slow and does no harm. */
struct value condition_compare(struct opcode opcode, const struct value *a, const struct value *b,
                               bool trusts_bounds);

/* And, or, exclusive or, not, or a plain move. */
struct value condition_combine(enum operation operation, const struct value *a,
                               const struct value *b);

struct value condition_select(const struct value *chosen, const struct value *other,
                              struct condition condition);
