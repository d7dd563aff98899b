#include "render/call_tree.h"

#include "base/text.h"
#include "common/files.h"

static const struct label *intern_label(struct call_tree *tree, struct label wanted) {
    wanted.name = text_printable(wanted.name);
    uint64_t key = hash_text(hash_mix(wanted.kind, wanted.is_python), wanted.name);
    key = hash_text(key, wanted.module ? wanted.module : "");
    key = hash_text(key, wanted.is_python && wanted.file ? wanted.file : "");
    struct label *label = index_get(&tree->known_labels, key);
    if (!label) {
        label = index_put(&tree->known_labels, key, NEW(struct label));
        *label = wanted;
        label->number = tree->labels.count;
        LIST_ADD(tree->labels, label);
    }
    return label;
}

static const char *frame_name(const struct frame *frame) {
    if (frame->is_python)
        return arena_format("%s (%s:%u)", frame->function ? frame->function : "?",
                            path_basename(frame->file), frame->line);
    if (frame->function && *frame->function)
        return frame->function;
    return frame->image ? arena_format("[%s]", path_basename(frame->module)) : frame->module;
}

/* Thousands of stacks repeat the same frames, whose names can be kilobytes of templates. */
static const struct label *frame_label(struct call_tree *tree, const struct frame *frame) {
    uint64_t key = frame->image ? hash_mix(hash_mix((uintptr_t)frame->image, frame->address),
                                           frame->inline_depth)
                                : hash_mix(frame_hash(frame), (uintptr_t)frame->function);
    key = hash_mix(key, (uint64_t)frame->origin << 1 | !frame->function);
    const struct label *label = index_get(&tree->known_labels, key);
    if (label)
        return label;
    enum label_kind kind = frame->origin == ORIGIN_USER   ? LABEL_USER
                           : frame->origin == ORIGIN_CUDA ? LABEL_CUDA
                                                          : LABEL_DEPENDENCY;
    label = intern_label(tree, (struct label){frame_name(frame), frame->file, frame->module, kind,
                                              .is_python = frame->is_python});
    return index_put(&tree->known_labels, key, (void *)label);
}

static const struct call_node *child_of(struct call_tree *tree, const struct call_node *parent,
                                        const struct label *label) {
    uint64_t key = hash_mix((uintptr_t)parent, (uintptr_t)label);
    struct call_node *node = index_get(&tree->known_nodes, key);
    if (!node) {
        node = index_put(&tree->known_nodes, key, NEW(struct call_node));
        *node = (struct call_node){parent, label, tree->nodes.count};
        LIST_ADD(tree->nodes, node);
    }
    return node;
}

static const struct call_node *remark_node(struct call_tree *tree, const char *remark) {
    return child_of(tree, NULL, intern_label(tree, (struct label){remark, .kind = LABEL_REMARK}));
}

static const struct call_node *innermost_node(struct call_tree *tree, const struct stack *stack) {
    uint64_t key = hash_mix(0, (uintptr_t)stack);
    const struct call_node *node = index_get(&tree->known_stacks, key);
    if (node)
        return node;
    /* Otherwise the frame at which unwinding stopped would pass for an entry point. */
    enum stack_end end = (stack->caller   ? stack->caller
                          : stack->driver ? stack->driver
                                          : stack)
                             ->end;
    if (end != STACK_COMPLETE)
        node = remark_node(tree, end == STACK_AT_SIGNAL ? "[signal]" : "[callers unknown]");
    const struct trace *trace = trace_of(tree->symbolizer, stack);
    for (size_t i = trace->frames.count; i-- > 0;) {
        const struct frame *frame = &trace->frames.items[i];
        const struct label *label = frame_label(tree, frame);
        if (frame == trace->node_frame)
            node = child_of(
                tree, node,
                intern_label(tree, (struct label){trace->backward_node, .kind = LABEL_DEPENDENCY}));
        /* Ten frames of a stripped library say no more than one. */
        if (frame->function || !node || node->label != label)
            node = child_of(tree, node, label);
    }
    return index_put(&tree->known_stacks, key, (void *)node);
}

const struct call_node *call_tree_add_stack(struct call_tree *tree, const struct stack *stack) {
    return stack ? innermost_node(tree, stack) : remark_node(tree, "[not seen]");
}

struct tally {
    leaf_total_list totals;
    struct index by_leaf;
};

static void add_total(struct call_tree *tree, struct tally *tally, const struct call_node *caller,
                      struct leaf_total added) {
    added.leaf = child_of(tree, caller,
                          intern_label(tree, (struct label){added.api->name, .kind = LABEL_API}));
    uint64_t key = hash_mix(0, added.leaf->number);
    struct leaf_total *total = index_get(&tally->by_leaf, key);
    if (!total) {
        total = index_put(&tally->by_leaf, key, NEW(struct leaf_total));
        *total = (struct leaf_total){.leaf = added.leaf, .api = added.api};
        LIST_ADD(tally->totals, total);
    }
    total->calls += added.calls;
    total->total_ns += added.total_ns;
}

static int heaviest_first(const void *left, const void *right) {
    const struct leaf_total *a = *(struct leaf_total *const *)left;
    const struct leaf_total *b = *(struct leaf_total *const *)right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns)
                                      : ORDER(a->leaf->number, b->leaf->number);
}

leaf_total_list call_tree_add(struct call_tree *tree, site_list sites, charge_list host) {
    struct tally tally = {0};
    FOR_EACH (site, sites)
        add_total(tree, &tally, innermost_node(tree, site->stack),
                  (struct leaf_total){NULL, site->api, site->calls, site->total_ns});
    FOR_EACH (charge, host)
        add_total(tree, &tally, innermost_node(tree, charge->site->stack),
                  (struct leaf_total){NULL, charge->site->api, 0, charge->costs[COST_HOST_NS]});
    LIST_SORT(tally.totals, heaviest_first);
    return tally.totals;
}

leaf_total_list call_tree_abridge(struct call_tree *tree, leaf_total_list totals, size_t limit) {
    struct tally tally = {0};
    FOR_EACH (total, totals) {
        bool is_kept = total_index < limit;
        add_total(tree, &tally,
                  is_kept ? total->leaf->parent : remark_node(tree, "[lighter stacks]"), *total);
    }
    return tally.totals;
}
