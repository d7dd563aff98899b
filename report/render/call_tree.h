/* All stacks of a run as one tree, for flame graphs: callers above, API names or the host's states
 * as the leaves. */
#pragma once

#include "costs/costs.h"

enum label_kind { LABEL_USER, LABEL_DEPENDENCY, LABEL_CUDA, LABEL_API, LABEL_REMARK };

/* What a box of a flame graph says. Python frames differ by line, native ones by function. */
struct label {
    const char *name;          /* printable */
    const char *file, *module; /* either may be NULL */
    enum label_kind kind;
    bool is_python;
    size_t number; /* its place in the tree's list */
};

struct call_node {
    const struct call_node *parent; /* NULL for an outermost frame */
    const struct label *label;
    size_t number;
};

/* An empty tree needs only its symbolizer. */
struct call_tree {
    struct symbolizer *symbolizer;
    LIST(struct label *) labels;
    LIST(struct call_node *) nodes; /* each after its parent */
    struct index known_labels, known_nodes, known_stacks;
};

/* Time and calls that end at one leaf. */
struct leaf_total {
    const struct call_node *leaf;
    const struct api *api;
    uint64_t calls, total_ns;
};

typedef LIST(struct leaf_total *) leaf_total_list;

/* Adds the stacks of the sites and of the host's sampled time. There is one total for each leaf,
 * heaviest first. */
leaf_total_list call_tree_add(struct call_tree *tree, site_list sites, charge_list host);

/* Adds a stack that ends in no call. NULL stands for one that was not seen. */
const struct call_node *call_tree_add_stack(struct call_tree *tree, const struct stack *stack);

/* Keeps the heaviest `limit`, and sums the others by API below one frame that says so. */
leaf_total_list call_tree_abridge(struct call_tree *tree, leaf_total_list totals, size_t limit);
