/* Parts of the headlines and the advice that several rules share. */
#pragma once

#include "base/text.h"
#include "engine/finding.h"

enum framework { NO_FRAMEWORK, PYTORCH, CUPY, JAX, NUMBA, THRUST };

/* The one between the user's code and the call, in whose terms the advice should speak. */
enum framework finding_framework(const struct finding *finding);

/* The name of the NVIDIA library, or "Thrust", that makes the call within one of its own; or NULL.
 * Its caller cannot move or batch such a call. */
const char *trace_enclosing_library(const struct trace *trace);

const char *wording_ran(const struct finding *finding);     /* cudaMalloc ran 4,000 times */
const char *wording_devices(const struct finding *finding); /* for device 0 */
const char *wording_sizes(const struct finding *finding);   /* 1 KiB to 4 MiB; NULL if unknown */

/* train.py:12, or without a line the function or the module. */
const char *wording_line(const struct frame *frame);

/* The frame that the user's code has called, beneath any wrapper of theirs; or NULL. */
const struct frame *trace_callee(const struct trace *trace);

/* As print() and an f-string do. */
bool finding_formats_a_tensor(const struct finding *finding);

/* Says first, where a dependency's own loop repeats the call, that the fix belongs there. */
const char *wording_for_owner(const struct finding *finding, const char *advice);

/* The usual pause between one of its calls and the next. */
uint64_t finding_gap_ns(const struct finding *finding);
