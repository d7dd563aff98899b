/* The sentences about one finding. Like all phrases, they are plain text. */
#pragma once

#include "phrases/summary.h"

const char *phrase_cost(const struct finding *finding); /* 5.32 s, 94% of the run · median … */
const char *phrase_brief_cost(const struct finding *finding); /* 300 calls in 5.32 s */
const char *phrase_repetition(const struct finding *finding);

/* Each is NULL if there is none to speak of. */
const char *phrase_saving(const struct finding *finding);
const char *phrase_library_loop(const struct finding *finding, frame_namer *name);
const char *phrase_gap_start(const struct finding *finding, frame_namer *name);

/* "new", and so on; NULL without a baseline. */
const char *phrase_baseline_state(const struct finding *finding);

/* All that a finding says, a sentence to a line, for formats that have no layout of their own. */
string_list phrase_finding(const struct report *report, const struct finding *finding);

/* The line that called backward(), where the user's own line is another; or NULL. */
const char *phrase_backward_call(const struct trace *trace, frame_namer *name);

/* "12 calls", or for one from samples "12 pauses" */
const char *phrase_count(const struct finding *finding);
