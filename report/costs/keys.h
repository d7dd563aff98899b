/* What charges can be grouped by. */
#pragma once

#include "costs/costs.h"

cost_key by_stack, by_api, by_kernel, by_region;

/* The user's line, with its backward node; and the same without that. */
cost_key by_place, by_line;

/* The name of a kernel, or the kind of any other work. */
cost_key by_work;

/* PyTorch's operator, the class of the work, and the phase of a library's training loop. */
cost_key by_operator, by_class, by_phase;

/* Graphs that the same calls have filled count as one, in whichever process. Those whose contents
 * are unknown are told apart by the line that launches them. */
cost_key by_graph;

/* The cause, and the lines that are to blame. */
cost_key by_idle_cause;
