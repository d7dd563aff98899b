#include "kernels/flow.h"

typedef LIST(struct flow_block *) block_list;

/* Returns the first block, and counts them. */
static struct flow_block *split(const struct ptx_function *function, size_t *count) {
    size_t size = function->code.count;
    const struct ptx_instruction *code = function->code.items;
    struct flow_block **starting = NEW_ARRAY(struct flow_block *, size + 1);
    for (size_t i = 0; i < size; i++) {
        size_t starts[] = {!i || flow_ends_block(&code[i - 1]) ? i : size,
                           code[i].opcode.operation == OP_BRANCH ? code[i].target : size};
        for (size_t k = 0; k < COUNT_OF(starts); k++)
            if (starts[k] < size && !starting[starts[k]])
                starting[starts[k]] = NEW(struct flow_block), ++*count;
    }
    for (uint32_t first = 0, end = 1; end <= size; end++) {
        if (end < size && !starting[end])
            continue;
        const struct ptx_instruction *last = &code[end - 1];
        *starting[first] = (struct flow_block){
            first, end, .next = !flow_ends_block(last) || last->guard ? starting[end] : NULL,
            .branch = last->opcode.operation == OP_BRANCH ? starting[last->target] : NULL};
        first = end;
    }
    return starting[0];
}

static struct flow_block *unvisited(struct flow_block *block) {
    return block && !block->order ? block : NULL;
}

/* Reverse postorder. Going to the later block first keeps it close to the order of the text. */
static void put_in_order(struct flow_graph *graph, struct flow_block *entry, size_t count) {
    struct flow_block **stack = NEW_ARRAY(struct flow_block *, count);
    struct flow_block **end = NEW_ARRAY(struct flow_block *, count) + count, **first = end;
    size_t depth = 0;
    (stack[depth++] = entry)->order = 1;
    while (depth) {
        struct flow_block *next = unvisited(stack[depth - 1]->next);
        struct flow_block *branch = unvisited(stack[depth - 1]->branch);
        next = !next || (branch && branch->first > next->first) ? branch : next;
        if (next)
            (stack[depth++] = next)->order = 1;
        else
            *--first = stack[--depth];
    }
    graph->blocks.items = first;
    graph->blocks.count = (size_t)(end - first);
    FOR_EACH (block, graph->blocks) {
        block->order = (uint32_t)block_index + 1;
        if (block->next)
            LIST_ADD(block->next->sources, block);
        if (block->branch)
            LIST_ADD(block->branch->sources, block);
    }
}

static struct flow_loop *outermost(struct flow_loop *loop) {
    while (loop->outermost != loop)
        loop = loop->outermost = loop->outermost->outermost;
    return loop;
}

/* Walks back from the blocks that return to the header. Inner loops are known already. */
static void find_loop(struct flow_graph *graph, struct flow_block *header) {
    block_list found = {0};
    FOR_EACH (source, header->sources)
        if (source->order >= header->order)
            LIST_ADD(found, source);
    if (!found.count)
        return;
    struct flow_loop *loop = header->loop = NEW(struct flow_loop);
    *loop = (struct flow_loop){header, graph->loops.items[0], (uint32_t)graph->loops.count, loop};
    LIST_ADD(graph->loops, loop);
    FOR_EACH (block, found) {
        struct flow_loop *inner = block->loop ? outermost(block->loop) : NULL;
        if (inner == loop || block->order < header->order)
            continue;
        if (inner)
            inner->outer = inner->outermost = loop;
        else
            block->loop = loop;
        FOR_EACH (source, (inner ? inner->header : block)->sources)
            LIST_ADD(found, source);
    }
}

struct register_use {
    uint32_t read_in, written_in; /* the order of the latest such block */
    bool is_stepped;              /* Its latest value is something plus a constant. */
};

static bool steps(const struct ptx_function *function, const struct ptx_instruction *instruction,
                  const struct register_use *uses) {
    const struct operand *sources = ptx_sources(function, instruction);
    return instruction->opcode.operation == OP_ADD
               ? instruction->sources == 2 && !sources[1].name
               : instruction->opcode.operation == OP_MOVE && instruction->sources &&
                     uses[sources->name].is_stepped;
}

/* A register is carried if a loop reads the value from before it, and then writes another. */
static void note_uses(struct flow_graph *graph, const struct ptx_function *function,
                      const struct flow_block *block, struct register_use *uses) {
    uint32_t loop_start = block->loop->header ? block->loop->header->order : 0;
    for (uint32_t i = block->first; i < block->end; i++) {
        const struct ptx_instruction *instruction = &function->code.items[i];
        for (size_t k = 0; k < instruction->sources; k++)
            uses[ptx_sources(function, instruction)[k].name].read_in = block->order;
        for (size_t k = 0; k < instruction->destinations; k++) {
            uint32_t name = ptx_destinations(function, instruction)[k].name;
            struct flow_register *known = &graph->registers[name];
            uses[name].is_stepped = steps(function, instruction, uses);
            if (known->writes++ && uses[name].written_in < loop_start &&
                uses[name].read_in >= loop_start) {
                known->is_carried = true;
                known->is_counter |= uses[name].is_stepped;
            }
            uses[name].written_in = block->order;
        }
    }
}

struct flow_graph flow_graph_of(const struct ptx_function *function) {
    struct flow_graph graph = {.registers = NEW_ARRAY(struct flow_register, function->names.count)};
    LIST_ADD(graph.loops, NEW(struct flow_loop));
    size_t count = 0;
    struct flow_block *entry = split(function, &count);
    if (entry)
        put_in_order(&graph, entry, count);
    for (size_t i = graph.blocks.count; i--;)
        find_loop(&graph, graph.blocks.items[i]);
    struct register_use *uses = NEW_ARRAY(struct register_use, function->names.count);
    FOR_EACH (block, graph.blocks) {
        block->loop = block->loop ? block->loop : graph.loops.items[0];
        note_uses(&graph, function, block, uses);
    }
    return graph;
}

bool flow_leaves_loop(const struct flow_block *from, const struct flow_block *to) {
    return from->loop->header && (!to || (to->loop != from->loop && to->loop->outer != from->loop));
}
