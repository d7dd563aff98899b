#include "timeline/time_slices.h"

#include "base/amounts.h"
#include "timeline/machine.h"
#include "timeline/nccl.h"

enum { ENOUGH_SAMPLES = 8, ENOUGH_STARTS = 3 };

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

static bool empties_stream(const struct call *wait, const struct call *work) {
    return call_device(wait) == call_device(work) &&
           (call_waits(wait) == WAITS_FOR_DEVICE ||
            (call_waits(wait) == WAITS_FOR_STREAM && wait->stream == work->stream));
}

/* Whether this is the first work since a wait left its stream empty, with no other thread about. */
static bool starts_idle_stream(const struct process *process, const struct call *work) {
    enum { NEARBY_CALLS = 16 };
    size_t index = (size_t)(work - process->calls.items);
    const struct call *previous = NULL;
    for (size_t i = less(index, NEARBY_CALLS); i < index + NEARBY_CALLS && i < process->calls.count;
         i++) {
        const struct call *call = &process->calls.items[i];
        bool bears_on_gpu = call->flags & CALL_QUEUES_WORK || call_waits(call) || call->first_edge;
        if (bears_on_gpu && call->thread != work->thread)
            return false;
        previous = bears_on_gpu && i < index ? call : previous;
    }
    return previous && empties_stream(previous, work) && !work->first_edge;
}

/* An idle GPU reaches a sample's first event at once, unless another process has its turn. */
struct idle_starts {
    size_t count, held_up;
};

static struct idle_starts idle_starts_of(const struct process *process, timed_samples samples) {
    struct idle_starts starts = {0};
    FOR_EACH (timed, samples) {
        const struct call *work = sampled_call(process, timed.sample);
        if (work && starts_idle_stream(process, work))
            starts.count++, starts.held_up += timed.lag_ns > SHORTEST_TURN_NS;
    }
    return starts;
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

/* A turn can also fall between the event and the kernel, time after time. */
static bool nearly_always_delays_a_kernel(launch_list launches) {
    FOR_EACH (launch, launches)
        if (launch->least_ns <= HEAVY_KERNEL_NS && launch->samples - launch->delayed > 1 &&
            10 * launch->delayed > 9 * launch->samples)
            return true;
    return false;
}

static enum sharing sharing_of(launch_list launches, struct idle_starts starts) {
    enum { RARE_DIVISOR = 50 };
    bool is_rare = RARE_DIVISOR * starts.held_up <= starts.count;
    if (delays_short_kernels(launches) || (starts.held_up >= ENOUGH_STARTS && !is_rare) ||
        (starts.held_up && nearly_always_delays_a_kernel(launches)))
        return SHARED;
    return starts.count >= ENOUGH_STARTS && is_rare ? NOT_SHARED : SHARING_UNKNOWN;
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

    enum sharing sharing = sharing_of(launches, idle_starts_of(process, samples));
    for (size_t i = 0; sharing == SHARED && i < samples.count; i++)
        if (launch_of[i] && is_delayed(launch_of[i], samples.items[i].ns))
            samples.items[i].ns = launch_of[i]->least_ns;
    return sharing;
}
