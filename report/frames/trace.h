/* A stack with names and lines, and with each frame's owner. */
#pragma once

#include "frames/frame.h"
#include "frames/ownership.h"
#include "symbols/brief_names.h"

typedef LIST(struct frame) frame_list;

struct trace {
    frame_list frames;          /* innermost first, none hidden, never empty */
    const struct frame *site;   /* the innermost that is not CUDA's, or else the first */
    const struct frame *user;   /* the innermost of the user's own, or NULL */
    const struct frame *python; /* the innermost Python frame, or NULL */
    uint64_t hash;              /* equal for stacks that are the same in the source */

    /* On one of PyTorch's autograd threads, the frames go on with those that called backward().
     * `own` is the trace without them, or else this one. Fingerprints are made from it. */
    const struct trace *own;
    const struct frame *backward_call; /* the user's innermost among them, or NULL */
    const char *backward_node;         /* such as AddmmBackward0, or NULL */
    const struct frame *node_frame;    /* where that node begins */

    /* Where one line of the user's runs a library's whole training loop: the phase of that, or
     * NULL; and the phase, or else the library's line. */
    const char *phase, *part;
    const struct trace *unrefined; /* as it was before frames/refine.h; the gate goes by that */
};

/* Resolves stacks when they are first needed, and keeps the results. All zeroes is a new one. */
struct symbolizer {
    struct images images;
    struct ownership ownership;
    const struct index *cells; /* see frames/cells.h; may be NULL */
    struct index traces, calls, sources, node_names, kernel_names;
    struct name_census kernels; /* of those that have been named */
};

const struct trace *trace_of(struct symbolizer *symbolizer, const struct stack *stack);

/* The frame to send the user to: their own code where there is any. */
static inline const struct frame *trace_location(const struct trace *trace) {
    return trace->user && (trace->user->line || !trace->site->line) ? trace->user : trace->site;
}

/* The next of the user's lines beyond that; or NULL. It tells a helper's uses apart. */
const struct frame *trace_caller(const struct trace *trace);

/* Equal for traces with one location, and one part of that. */
static inline uint64_t trace_line_hash(const struct trace *trace) {
    return frame_hash(trace_location(trace)) + (trace->part ? hash_text(0, trace->part) : 0);
}

/* Equal for those that also have one backward node. */
uint64_t trace_place_hash(const struct trace *trace);

/* For a trace that stands for others too: itself if `other` is in the same backward node, and
 * otherwise a copy that names none. Either may be NULL. */
const struct trace *trace_standing_for(const struct trace *trace, const struct trace *other);

const char *kernel_name_at(struct symbolizer *symbolizer, const struct kernel *kernel,
                           const struct stack *stack);

static inline const char *kernel_name(struct symbolizer *symbolizer, const struct site *launch) {
    return kernel_name_at(symbolizer, launch->kernel, launch->stack);
}
