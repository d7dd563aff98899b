/* What the frames beneath the user's line say about the work of PyTorch and of its trainers. */
#pragma once

#include "frames/trace.h"

bool trace_is_pytorchs(const struct trace *trace);

/* The operator that the innermost Python line, or the backward node, has called: "linear". NULL
 * for none. */
const char *trace_operator(const struct trace *trace);

/* The innermost frame of a Python library other than PyTorch; or NULL. */
const struct frame *trace_library_frame(const struct trace *trace);

/* "forward", "backward", "optimiser", "data", "logging", "evaluation" or "saving"; or NULL. */
const char *trace_phase(const struct trace *trace);
