/* Sentences that read the same in every format. They are plain text, for the caller to escape. */
#pragma once

#include "gate/gate.h"

/* forest.cu:41 in max_shared_memory(), or without lines: grow_tree() in forest */
const char *phrase_frame(const struct frame *frame);

/* The same with the path that a code host knows, whatever the working directory is. */
const char *phrase_frame_in_repository(const struct frame *frame);

/* Likewise without the function, where there is a line: forest.cu:41 */
const char *phrase_line(const struct frame *frame);
const char *phrase_line_in_repository(const struct frame *frame);

typedef const char *frame_namer(const struct frame *frame);

/* Whether the report may say that there is nothing to fix. */
bool report_is_clean(const struct report *report);

/* Whether the first finding is the largest loss of GPU time, and so matters even as a note. */
bool report_leads_with_saving(const struct report *report);

const char *phrase_command(const struct process *process, size_t width);
const char *phrase_subject(const struct report *report); /* the command, and how many processes */
const char *phrase_outcome(const struct report *report); /* 1 error, 2 notes */
const char *phrase_calls(const struct report *report);   /* 12 CUDA calls, without the getters */
const char *phrase_totals(const struct report *report); /* 12 CUDA calls took 3 ms in a run of … */
const char *phrase_dimensions(const uint32_t sizes[3]); /* 64x2 */
string_list phrase_fixed(baseline_entries fixed);

/* What the reader should know about the run, a sentence to a line: blind spots, warnings and hints.
 */
string_list phrase_notices(const struct report *report);

/* One line: versions, ways in and overhead. */
const char *phrase_observed(const struct report *report);
const char *phrase_module(struct seen_module module); /* app by entry patching */

/* One line each for the blind spots. With `in_full`, NVIDIA's libraries are not summed up. */
string_list phrase_blind_spots(const struct coverage *coverage, bool in_full);

#define SIMULATED_NOTICE                                                                           \
    "simulated: a stand-in took the place of CUDA, so no time here is a measurement"
