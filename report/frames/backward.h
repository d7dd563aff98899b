/* What a trace has to say about PyTorch's backward pass: its node, and the line that started it. */
#pragma once

#include "frames/trace.h"

/* Sets the trace's `backward_node`, for the innermost node where passes nest. `process` tells
 * whether a source file has changed. `known` keeps the names that were read from those. */
void backward_name_node(struct trace *trace, const struct process *process, struct index *known);

/* The trace of an autograd thread, continued by that of the call to backward(). */
struct trace *backward_join(const struct trace *own, const struct trace *caller);
