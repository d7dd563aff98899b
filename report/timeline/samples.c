#include "timeline/samples.h"

#include <math.h>

#include "timeline/machine.h"
#include "timeline/stream_model.h"

const struct call *sampled_call(const struct process *process, const struct gpu_sample *sample) {
    uint64_t start_ns = sample->start_ns - process->skipped_ns;
    for (size_t i = process_first_call_from(process, start_ns - RING_SLACK_NS);
         i < process->calls.count && process->calls.items[i].start_ns <= start_ns + RING_SLACK_NS;
         i++)
        if (process->calls.items[i].site == sample->site)
            return &process->calls.items[i];
    return NULL;
}

enum { FARTHEST_CALLS = 4096 };

static bool shares_round_with_other_stream(const struct process *process, const struct call *work,
                                           const struct call *wait) {
    for (const struct call *call = wait; call-- > process->calls.items && !call_waits(call);)
        if (wait - call > FARTHEST_CALLS ||
            (call->flags & CALL_QUEUES_WORK && call->stream != work->stream))
            return true;
    return false;
}

/* The next wait, if nothing that it waits for can end later than this work. */
static const struct call *wait_for(const struct process *process, const struct call *work) {
    const struct call *end = process->calls.items + process->calls.count, *wait = work + 1;
    while (wait < end && wait - work < FARTHEST_CALLS && !call_waits(wait) &&
           !(wait->flags & CALL_QUEUES_WORK && wait->stream == work->stream))
        wait++;
    if (wait == end || !call_only_waits(wait) || call_waits(work))
        return NULL;
    bool is_for_its_stream = call_waits(wait) == WAITS_FOR_STREAM && wait->stream == work->stream &&
                             call_stream_kind(wait) == STREAM_NON_BLOCKING;
    return is_for_its_stream || !shares_round_with_other_stream(process, work, wait) ? wait : NULL;
}

double samples_late_wake_ns(const struct process *process, timed_samples samples) {
    double sum_ns = 0, count = 0;
    FOR_EACH (timed, samples) {
        const struct call *work = sampled_call(process, timed.sample),
                          *wait = work ? wait_for(process, work) : NULL;
        if (!wait)
            continue;
        double done_ns = (double)(work->start_ns + timed.sample->elapsed_ns) + timed.lag_ns,
               late_ns = fmin((double)call_end_ns(wait) - done_ns, (double)wait->duration_ns);
        sum_ns += late_ns > MOST_WAIT_OVERHEAD_NS ? late_ns : 0;
        count++;
    }
    return count ? sum_ns / count : NAN;
}
