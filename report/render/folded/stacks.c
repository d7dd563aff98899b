/* Folded stacks, which flamegraph.pl, inferno and speedscope read: "main;train;cudaMalloc 1200". */
#include <inttypes.h>

#include "render/call_tree.h"
#include "render/renderer.h"

struct folded_line {
    const char *stack;
    uint64_t total_ns;
};

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static const char *fold(const struct call_node *leaf) {
    size_t size = 0;
    for (const struct call_node *node = leaf; node; node = node->parent)
        size += strlen(node->label->name) + 1;
    char *stack = arena_allocate(size);
    for (const struct call_node *node = leaf; node; node = node->parent) {
        stack[--size] = node == leaf ? '\0' : ';';
        const char *name = node->label->name;
        for (size_t i = strlen(name); i-- > 0;)
            stack[--size] = (char)(name[i] == ';' ? ':' : name[i]);
    }
    return stack;
}

static int in_order_of_stacks(const void *left, const void *right) {
    return strcmp(((const struct folded_line *)left)->stack,
                  ((const struct folded_line *)right)->stack);
}

void render_folded(struct output *out, const struct report *report) {
    struct call_tree tree = {.symbolizer = report->symbolizer};
    leaf_total_list totals = call_tree_add(&tree, run_sites(report->run), report->host.lines);
    LIST(struct folded_line) lines = {0};
    FOR_EACH (total, totals)
        LIST_ADD(lines, (struct folded_line){fold(total->leaf), total->total_ns});
    LIST_SORT(lines, in_order_of_stacks);

    /* Leaves of the tree can still read the same, such as those below main() of two programs. */
    uint64_t total_ns = 0;
    for (size_t i = 0; i < lines.count; i++) {
        total_ns += lines.items[i].total_ns;
        if (i + 1 < lines.count && in_order_of_stacks(&lines.items[i], &lines.items[i + 1]) == 0)
            continue;
        fprintf(out->file, "%s%s %" PRIu64 "\n", report->is_simulated ? "[simulated];" : "",
                lines.items[i].stack, total_ns);
        total_ns = 0;
    }
}
