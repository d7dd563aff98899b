/* Where the GPU's time went, in the words that every format uses. */
#pragma once

#include "analysis/report.h"
#include "phrases/places.h"

/* "1,200 steps of 48.0 ms (train.py:41)", or "1.50 s of work" */
const char *phrase_steady_state(const struct gpu_summary *gpu, frame_namer *name);

/* What else bears on those figures, in whole sentences. `in_full` gives all devices. */
string_list phrase_gpu_remarks(const struct gpu_summary *gpu, bool in_full);

/* "after a sync". For a gap on the host, `line` follows it and `from` comes before it or is NULL.
 */
const char *phrase_idle_cause(enum idle_cause cause, const char *line, const char *from);

/* The same with its line, to follow the word "idle". */
const char *phrase_idle_stretch(enum idle_cause cause, const char *line, const char *from);

/* Those remarks, and what a step holds; without GPU time, also the steps' number, time and loop. */
string_list phrase_overview_remarks(const struct report *report, frame_namer *name, bool in_full);
