#include "timeline/time_slices.h"

#include "timeline/nccl.h"

/* A turn on an H100 lasts up to 2.4 ms, and several processes may come first. */
enum { SHORTEST_TURN_NS = 300 * 1000, LONGEST_TURNS_NS = 10 * 1000 * 1000, ENOUGH_SAMPLES = 8 };

/* One site with one number of blocks. Other lines may give the same kernel far more to do. */
struct launch {
    double least_ns;
    size_t samples, delayed;
};

static bool is_delayed(const struct launch *launch, double ns) {
    double least_ns = launch->least_ns > 0 ? launch->least_ns : 0;
    return ns > 10 * least_ns + SHORTEST_TURN_NS && ns < least_ns + LONGEST_TURNS_NS;
}

void time_slices_remove(timed_samples samples) {
    struct index by_key = {0};
    LIST(struct launch *) launches = {0};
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
        launch_of[timed_index] = launch;
    }
    FOR_EACH (timed, samples)
        if (launch_of[timed_index])
            launch_of[timed_index]->delayed += is_delayed(launch_of[timed_index], timed.ns);

    size_t judged = 0, affected = 0;
    FOR_EACH (launch, launches) {
        judged += launch->samples >= ENOUGH_SAMPLES;
        affected += launch->samples >= ENOUGH_SAMPLES && 5 * launch->delayed > launch->samples;
    }
    for (size_t i = 0; 3 * affected > judged && i < samples.count; i++)
        if (launch_of[i] && is_delayed(launch_of[i], samples.items[i].ns))
            samples.items[i].ns = launch_of[i]->least_ns;
}
