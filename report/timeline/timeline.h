/* The recent past of one process, on the host and on its GPUs. */
#pragma once

#include "costs/costs.h"
#include "timeline/gap_ledger.h"
#include "timeline/steady_steps.h"

struct device_use {
    int device;
    uint64_t busy_ns, usual_busy_ns; /* The second is outside the stalls. */
};

/* A site's part in the ring. */
struct site_use {
    uint64_t work_calls, gpu_ns; /* those that queued work, and its time */
    uint64_t measured_calls;     /* those among them that CUPTI timed */
    uint64_t calls_in_window;
    size_t step_count, last_step; /* of the steady steps in which it was called */
    uint64_t calls_off_feeders;   /* in the window, on threads that give the GPU no work */
};

struct replayed {
    uint64_t ns, usual_ns; /* The second is outside the stalls. */
};

struct known_replay {
    uint64_t key;
    struct replayed result;
};

enum { KNOWN_REPLAYS = 64 };

struct timeline {
    struct schedule schedule;
    struct steady_steps steps;

    /* The steady state, as calls and as time: whole steps, or else from the first work to the last.
     */
    size_t first_call, end_call;
    struct span window;
    bool lasts_until_now;

    LIST(struct device_use) devices; /* those with work in the window */
    struct gaps gaps;
    struct account busy, idle;
    struct host_time host; /* only what left a GPU idle */
    struct index site_uses;
    /* Of the work in the window: how far its time may be off, the time of its heavy kernels, and
     * its calls. */
    uint64_t error_ns, heavy_ns, work_calls, measured_calls;
    uint64_t shim_ns;             /* its own time for each call in the ring */
    uint64_t launch_ns;           /* the host's time in a usual launch */
    uint64_t replayed_ns;         /* the window, replayed as it was */
    struct replayed bare;         /* and without the shim */
    struct known_replay *replays; /* KNOWN_REPLAYS of them, since findings ask for some twice */
    double replay_error;
};

typedef LIST(const struct timeline *) timeline_list;

/* Those of a run's processes that have GPU time. */
struct timelines {
    timeline_list list;
    /* Those without it, if they have samples of the host. They have no devices and no replay, and
     * all of the time outside CUDA counts. */
    timeline_list of_host;
    struct index by_process;
};

struct timelines timelines_of(const struct run *run, const struct run_steps *steps,
                              struct symbolizer *symbolizer);

/* Of a running process, for a window that lasts until now. It has only the schedule, the devices
 * and the idle time. NULL without calls. */
struct timeline *timeline_within(const struct process *process, struct span window,
                                 struct symbolizer *symbolizer);

/* With or without GPU time; NULL if it has neither that nor samples of the host. */
const struct timeline *timelines_get_any(const struct timelines *timelines,
                                         const struct process *process);

/* NULL for a process without GPU time. */
static inline const struct timeline *timelines_get(const struct timelines *timelines,
                                                   const struct process *process) {
    return index_get(&timelines->by_process, hash_mix(0, (uintptr_t)process));
}

/* All zeroes for a site that has no call in the ring. */
struct site_use timeline_site_use(const struct timeline *timeline, const struct site *site);

/* How many of its calls were timed, by CUPTI or else by events. */
uint64_t timeline_site_samples(const struct timeline *timeline, const struct site *site);

/* For all of a site's calls in the whole run. */
uint64_t timeline_site_gpu_ns(const struct timeline *timeline, const struct site *site);

static inline uint64_t timeline_window_ns(const struct timeline *timeline) {
    return timeline->window.end_ns - timeline->window.start_ns;
}

static inline uint64_t timeline_usual_ns(const struct timeline *timeline) {
    return span_usual_ns(&timeline->steps, timeline->window);
}

/* Whether CUPTI timed nearly all the work. A process that ends abruptly loses the last of it. */
static inline bool timeline_is_exact(const struct timeline *timeline) {
    return timeline->measured_calls && 20 * timeline->measured_calls >= 19 * timeline->work_calls;
}

/* Whether a saving from the replay can be stated as it is. */
static inline bool timeline_is_trusted(const struct timeline *timeline) {
    return timeline->replay_error <= 0.05 && !timeline->schedule.seems_shared &&
           !timeline->schedule.has_parallel_feeders;
}
