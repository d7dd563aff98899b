/* The nodes of a graph that may still grow, and their record in the profile. These need the lock.
 */
#pragma once

#include <stdbool.h>

#include "common/format.h"

/* All zeroes is an empty one. */
struct graph_draft {
    struct graph_node *nodes;
    uint32_t count, capacity;
    bool is_inexact; /* as in struct graph_record */
};

/* Nodes that find no room make the draft inexact. */
void graph_draft_add(struct graph_draft *draft, const struct graph_node *nodes, uint32_t count);
void graph_draft_release(struct graph_draft *draft);

/* The one record of these nodes; 0 once graphs have used up their share of the profile. */
record_ref graph_draft_store(const struct graph_node *nodes, uint32_t count, bool is_inexact);

/* In a forked child. */
void graph_draft_abandon(void);
