/* Where the GPU's time went, in the words that every format uses. */
#pragma once

#include "render/phrases.h"

struct idle_phrase {
    const char *amount, *cause; /* "2.9 ms" and "after the sync at optim.py:88" */
    double share;               /* of the window */
    enum idle_cause kind;       /* IDLE_CAUSE_COUNT for a mixture */
};

struct gpu_phrases {
    const char *headline; /* If there are idle causes, they complete its last sentence. */
    LIST(struct idle_phrase) idle;
    string_list remarks; /* whole sentences */
};

/* `limit` is for the idle causes. With SIZE_MAX, the slight ones and all devices are given too. */
struct gpu_phrases phrase_gpu(const struct gpu_summary *gpu, frame_namer *name, size_t limit);

/* "after the sync at optim.py:88". `from` is the line before a gap on the host, or NULL. */
const char *phrase_idle_cause(enum idle_cause cause, const char *line, const char *from);

/* NULL if the report has GPU time, or needs none. */
const char *phrase_no_gpu_time(const struct report *report);

double gpu_idle_share(const struct gpu_summary *gpu);

/* Too idle for a report to sound content. `gpu` may be NULL. */
bool gpu_is_often_idle(const struct gpu_summary *gpu);

/* What a steady step holds; with its number, time and loop, unless the GPU's phrases give those.
 * NULL without steps. */
const char *phrase_steps(const struct report *report, frame_namer *name);
