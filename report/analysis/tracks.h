/* The recent past of a process as rows of slices, for the formats that draw it. */
#pragma once

#include "analysis/report.h"
#include "timeline/idle.h"

/* In the order in which they are drawn. The last two come from the model. */
enum track_kind { TRACK_STEPS, TRACK_REGIONS, TRACK_THREAD, TRACK_STREAM, TRACK_IDLE };

struct slice {
    struct span span;
    union {
        const char *name;                /* of a step or a region */
        const struct call *call;         /* on a thread, or its work on a stream */
        const struct idle_stretch *idle; /* of a device */
    };
};

typedef LIST(struct slice) slice_list;

struct track {
    enum track_kind kind;
    int device;
    unsigned number;   /* of the thread or the stream */
    const char *name;  /* "CPU thread 2", "GPU 0 stream 7" */
    slice_list slices; /* earliest first; none overlaps another */
};

typedef LIST(struct track *) track_list;

static const struct span ALL_TIME = {0, UINT64_MAX};

/* With the slices that reach into `wanted`. Where slices overlap, as nested regions do, several
 * tracks have one name. */
track_list tracks_of(const struct report *report, const struct process *process,
                     struct span wanted);

/* From the start of the ring's first call to the end of its last; without any, the whole process.
 */
struct span span_of_calls(const struct process *process);

static inline bool track_is_estimated(const struct track *track) {
    return track->kind >= TRACK_STREAM;
}
