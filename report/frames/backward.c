#include "frames/backward.h"

#include "base/text.h"
#include "frames/source_loops.h"

static const char APPLY[] = "::apply";

/* The engine's function that runs one node, with its hooks and the sums of its gradients. */
static const struct frame *evaluation_in(const struct trace *trace) {
    for (size_t i = 0; i < trace->frames.count; i++) {
        const char *function = trace->frames.items[i].function;
        if (function && strcmp(function, "torch::autograd::Engine::evaluate_function") == 0)
            return &trace->frames.items[i];
    }
    return NULL;
}

/* The class of an `apply`, without its scopes but with its template arguments. */
static const char *native_name(const char *function) {
    const char *name = arena_copy(function, strlen(function) - strlen(APPLY));
    for (const char *scope; (scope = strstr(name, "::")) && scope < name + strcspn(name, "<");)
        name = scope + strlen("::");
    return name;
}

/* PyTorch names the node after the autograd.Function, whose method may lie beneath decorators. */
static const char *python_name(const struct trace *trace, const struct frame *apply,
                               const struct process *process, struct index *known) {
    static const char *const methods[] = {"backward", "vjp", NULL};
    const struct frame *method = apply;
    while (!method->is_python || !equals_any(method->function, methods))
        if (method-- == trace->frames.items)
            return NULL;
    uint64_t key = hash_mix((uintptr_t)method->source, method->line);
    const char **name = index_get(known, key);
    if (!name) {
        const struct source *source = source_of(method, process);
        const char *class = source ? python_class_of_method(source, method->line) : NULL;
        name = index_put(known, key, NEW(const char *));
        *name = class ? arena_format("%sBackward", class) : NULL;
    }
    return *name;
}

static bool is_python_apply(const struct frame *frame) {
    return starts_with(frame->function, "apply") &&
           ends_with(frame->file, "torch/autograd/function.py");
}

static bool is_native_apply(const char *function) {
    return ends_with(function, APPLY) && strcmp(function, "torch::autograd::PyNode::apply") != 0;
}

static void label_location(struct trace *trace) {
    trace->frames.items[trace_location(trace) - trace->frames.items].backward_node =
        trace->backward_node;
}

void backward_name_node(struct trace *trace, const struct process *process, struct index *known) {
    static const char *const operators[] = {"at::", "c10::", NULL};
    for (const struct frame *frame = evaluation_in(trace); frame && frame > trace->frames.items;) {
        const char *function = (--frame)->function;
        if (!function)
            continue;
        if (frame->is_python && is_python_apply(frame))
            trace->backward_node = python_name(trace, frame, process, known);
        else if (!frame->is_python && is_native_apply(function))
            trace->backward_node = native_name(function);
        else if (!frame->is_python && !starts_with_any(function, operators))
            continue;
        /* Otherwise the work is a hook's, or the sum of two gradients. */
        trace->node_frame = trace->backward_node ? frame : NULL;
        label_location(trace);
        return;
    }
}

/* The frame at the same place in another list. */
static const struct frame *moved(const struct frame *frame, const struct trace *from,
                                 const struct frame *to) {
    return frame ? to + (frame - from->frames.items) : NULL;
}

/* A copy with frames of its own, which go on with the caller's if there is one. */
static struct trace *joined(const struct trace *trace, const struct trace *caller) {
    struct trace *copy = memcpy(NEW(struct trace), trace, sizeof *trace);
    size_t count = trace->frames.count;
    copy->frames.count += caller ? caller->frames.count : 0;
    struct frame *frames = copy->frames.items = NEW_ARRAY(struct frame, copy->frames.count);
    memcpy(frames, trace->frames.items, count * sizeof *frames);
    if (caller)
        memcpy(frames + count, caller->frames.items, caller->frames.count * sizeof *frames);
    for (size_t i = 0; i < copy->frames.count; i++)
        frames[i].backward_node = NULL;
    copy->site = moved(trace->site, trace, frames);
    copy->python = moved(trace->python, trace, frames);
    copy->node_frame = moved(trace->node_frame, trace, frames);
    copy->backward_call = caller ? moved(caller->user, caller, frames + count)
                                 : moved(trace->backward_call, trace, frames);
    copy->user = trace->user ? moved(trace->user, trace, frames) : copy->backward_call;
    copy->hash = caller ? hash_mix(trace->hash, caller->hash) : trace->hash;
    return copy;
}

struct trace *backward_join(const struct trace *own, const struct trace *caller) {
    struct trace *trace = joined(own, caller);
    label_location(trace);
    return trace;
}

static uint64_t node_hash(const struct trace *trace) {
    return trace && trace->backward_node ? hash_text(0, trace->backward_node) : 0;
}

uint64_t trace_place_hash(const struct trace *trace) {
    return trace_line_hash(trace) + node_hash(trace);
}

const struct trace *trace_standing_for(const struct trace *trace, const struct trace *other) {
    if (!node_hash(trace) || node_hash(trace) == node_hash(other))
        return trace;
    struct trace *copy = joined(trace, NULL);
    copy->backward_node = NULL;
    copy->node_frame = NULL;
    return copy;
}
