#include "analysis/host_summary.h"

static void add_timelines(struct host_summary *summary, timeline_list timelines) {
    FOR_EACH (timeline, timelines) {
        summary->is_sampled |= timeline->schedule.process->host_flags & HOST_SAMPLED;
        summary->samples += timeline->gaps.samples;
        summary->ns += timeline->host.ns;
        FOR_EACH (charge, timeline->host.sampled.charges)
            if (charge->costs[COST_HOST_NS])
                LIST_ADD(summary->lines, charge);
        FOR_EACH (site, timeline->gaps.sites.all)
            LIST_ADD(summary->sites, site);
    }
}

struct host_summary host_summary_of(const struct timelines *timelines) {
    struct host_summary summary = {0};
    add_timelines(&summary, timelines->list);
    add_timelines(&summary, timelines->of_host);
    return summary;
}

void coverage_add_host(struct coverage *coverage, const struct run *run) {
    static const struct {
        enum host_flag flag;
        const char *reason;
    } spots[] = {
        {HOST_NO_THREAD, "no thread could be started to sample it"},
        {HOST_NO_PROC, "/proc could not be read, so what a thread waits for is unknown, and so is "
                       "its native stack meanwhile"},
        {HOST_NO_MEMORY, "process_vm_readv was refused, so Python's frames and the stacks of "
                         "waiting threads are unknown"},
        {HOST_NO_SIGNAL, "running threads have no native stacks: the kernel is older than 5.10, a "
                         "debugger was attached, or a timer was refused or unsafe"},
        {HOST_NO_INTERPRETER, "the threads of this build of Python were not found, so the samples "
                              "have no Python frames"},
        {HOST_TOO_MANY_THREADS, "only 64 threads at a time are sampled"},
    };
    uint32_t flags = 0;
    FOR_EACH (process, run->processes)
        flags |= process->host_flags;
    for (size_t i = 0; i < COUNT_OF(spots); i++)
        if (flags & spots[i].flag)
            LIST_ADD(coverage->blind_spots,
                     (struct blind_spot){"the host between CUDA calls", spots[i].reason, false});
}
