#include "timeline/time_slices.h"

#include "base/amounts.h"
#include "timeline/machine.h"
#include "timeline/nccl.h"

enum { ENOUGH_SAMPLES = 8, ENOUGH_PROBES = 3 };

/* One site with one number of blocks. Other lines may give the same kernel far more to do. */
struct launch {
    const struct kernel *kernel;
    double least_ns;
    size_t samples, delayed;
};

static bool is_delayed(const struct launch *launch, double ns) {
    double least_ns = launch->least_ns > 0 ? launch->least_ns : 0;
    return ns > 10 * least_ns + SHORTEST_TURN_NS && ns < least_ns + LONGEST_TURNS_NS;
}

/* Another thread's work may lie between a probe's events too. */
static bool is_undisturbed(const struct process *process, struct probe probe) {
    enum { NEARBY_CALLS = 8 };
    uint64_t start_ns = probe.start_ns - process->skipped_ns;
    size_t next = process_first_call_from(process, start_ns);
    if (probe.start_ns < process->skipped_ns || !next || next == process->calls.count)
        return false;
    size_t end =
        next + NEARBY_CALLS < process->calls.count ? next + NEARBY_CALLS : process->calls.count;
    for (size_t i = less(next, NEARBY_CALLS); i < end; i++)
        if (process->calls.items[i].thread != process->calls.items[next].thread &&
            process->calls.items[i].flags & CALL_QUEUES_WORK)
            return false;
    return true;
}

static enum sharing sharing_by_probes(const struct process *process) {
    enum { RARE_DIVISOR = 50 };
    size_t count = 0, delayed = 0;
    FOR_EACH (probe, process->probes) {
        if (!is_undisturbed(process, probe))
            continue;
        count++;
        delayed += probe.elapsed_ns > probe.host_ns + SHORTEST_TURN_NS;
    }
    return delayed >= ENOUGH_PROBES && RARE_DIVISOR * delayed > count  ? SHARED
           : count >= ENOUGH_PROBES && RARE_DIVISOR * delayed <= count ? NOT_SHARED
                                                                       : SHARING_UNKNOWN;
}

typedef LIST(struct launch *) launch_list;

/* One kernel may well vary that much by itself, and so may long ones. Several short ones do not. */
static bool delays_short_kernels(launch_list launches) {
    struct index kernels = {0};
    size_t judged = 0, affected = 0;
    FOR_EACH (launch, launches) {
        if (launch->samples < ENOUGH_SAMPLES || launch->least_ns > HEAVY_KERNEL_NS)
            continue;
        judged++;
        if (5 * launch->delayed > launch->samples)
            affected++, index_add(&kernels, hash_mix(0, (uintptr_t)launch->kernel));
    }
    return kernels.map.count > 1 && 3 * affected > judged;
}

enum sharing time_slices_remove(const struct process *process, timed_samples samples) {
    struct index by_key = {0};
    launch_list launches = {0};
    struct launch **launch_of = NEW_ARRAY(struct launch *, samples.count);
    FOR_EACH (timed, samples) {
        /* NCCL's kernels are delayed by other ranks, and that is time on the GPU. */
        if (!timed.sample->site->kernel || site_launches_nccl(timed.sample->site))
            continue;
        uint64_t key = hash_mix((uintptr_t)timed.sample->site, timed.sample->subject);
        struct launch *launch = index_get(&by_key, key);
        if (!launch)
            LIST_ADD(launches, launch = index_put(&by_key, key, NEW(struct launch)));
        launch->least_ns =
            launch->samples++ && launch->least_ns < timed.ns ? launch->least_ns : timed.ns;
        launch->kernel = timed.sample->site->kernel;
        launch_of[timed_index] = launch;
    }
    FOR_EACH (timed, samples)
        if (launch_of[timed_index])
            launch_of[timed_index]->delayed += is_delayed(launch_of[timed_index], timed.ns);

    enum sharing sharing = delays_short_kernels(launches) ? SHARED : sharing_by_probes(process);
    for (size_t i = 0; sharing == SHARED && i < samples.count; i++)
        if (launch_of[i] && is_delayed(launch_of[i], samples.items[i].ns))
            samples.items[i].ns = launch_of[i]->least_ns;
    return sharing;
}
