#include "timeline/roles.h"

#include <math.h>

#include "timeline/machine.h"

enum { FAR_NS = 20 * 1000 };

/* A stretch of the run in which a launch always took about the same time. */
struct era {
    uint64_t start_ns;
    double sum_ns;
    size_t samples;
};

struct eras {
    LIST(struct era) list;
};

struct tally {
    distribution samples;
    uint64_t median_ns;
};

static const uint16_t *roles_by_call(const struct process *process) {
    uint16_t *roles = NEW_ARRAY(uint16_t, process->calls.count);
    uint64_t latest[3] = {0};
    FOR_EACH (call, process->calls) {
        if (!(call.flags & CALL_QUEUES_WORK))
            continue;
        roles[call_index] = (uint16_t)hash_mix(hash_mix(latest[0], latest[1]), latest[2]);
        latest[2] = latest[1], latest[1] = latest[0];
        latest[0] = hash_mix((uintptr_t)call.site, call.subject);
    }
    return roles;
}

static uint64_t launch_key(const struct site *site, uint32_t subject) {
    return hash_mix((uintptr_t)site, subject);
}

static uint64_t role_key(const struct roles *roles, const struct call *call) {
    return hash_mix(launch_key(call->site, call->subject), roles->of_call[call - roles->calls]);
}

static bool are_alike(double one_ns, double other_ns) {
    return 4 * one_ns <= 5 * other_ns + FAR_NS && 4 * other_ns <= 5 * one_ns + FAR_NS;
}

static void extend_eras(struct eras *eras, struct timed_sample timed, uint64_t start_ns) {
    struct era *last = eras->list.count ? &eras->list.items[eras->list.count - 1] : NULL;
    if (last && are_alike(last->sum_ns / (double)last->samples, timed.ns))
        last->sum_ns += timed.ns, last->samples++;
    else
        LIST_ADD(eras->list, (struct era){start_ns, timed.ns, 1});
}

/* Eras count only if they are few, and nearly all samples lie in long ones. */
static bool are_eras(const struct eras *eras) {
    enum { MOST_ERAS = 8, LEAST_SAMPLES = 5 };
    size_t long_ones = 0;
    if (eras->list.count > MOST_ERAS)
        return false;
    FOR_EACH (era, eras->list)
        long_ones += era.samples >= LEAST_SAMPLES;
    return long_ones >= 2 && eras->list.count <= long_ones + 2;
}

struct roles roles_of(const struct process *process, timed_samples samples) {
    struct index least = {0}, uneven = {0};
    FOR_EACH (timed, samples) {
        uint64_t *known =
            index_number(&least, launch_key(timed.sample->site, timed.sample->subject));
        uint64_t ns = timed.ns > 1 ? (uint64_t)timed.ns : 1;
        *known = *known && *known < ns ? *known : ns;
    }
    FOR_EACH (timed, samples) {
        uint64_t key = launch_key(timed.sample->site, timed.sample->subject);
        if (timed.sample->site->kernel &&
            timed.ns > 1.5 * (double)*index_number(&least, key) + FAR_NS)
            index_add(&uneven, key);
    }
    struct roles roles = {process->calls.items,
                          .of_call = uneven.map.count ? roles_by_call(process) : NULL};
    LIST(struct tally *) tallies = {0};
    FOR_EACH (timed, samples) {
        const struct call *call =
            index_get(&uneven, launch_key(timed.sample->site, timed.sample->subject))
                ? sampled_call(process, timed.sample)
                : NULL;
        if (!call)
            continue;
        uint64_t key = launch_key(call->site, call->subject);
        struct eras *eras = index_get(&roles.eras, key);
        extend_eras(eras ? eras : index_put(&roles.eras, key, NEW(struct eras)), timed,
                    call->start_ns);
        struct tally *tally = index_get(&roles.times, role_key(&roles, call));
        if (!tally)
            LIST_ADD(tallies,
                     tally = index_put(&roles.times, role_key(&roles, call), NEW(struct tally)));
        LIST_ADD(tally->samples, (struct bin){timed.ns > 1 ? (uint64_t)timed.ns : 1, 1});
    }
    /* A role has a time of its own only if its samples agree, but for one. */
    FOR_EACH (tally, tallies) {
        bool has_several = tally->samples.count > 1;
        distribution_settle(&tally->samples);
        uint64_t low_ns = distribution_quantile(tally->samples, 0.1),
                 high_ns = distribution_quantile(tally->samples, 0.9);
        size_t beyond = 0;
        FOR_EACH (bin, tally->samples)
            beyond += bin.ns > 3 * high_ns + FAR_NS ? bin.count : 0;
        tally->median_ns = has_several && beyond < 2 && 4 * high_ns <= 5 * low_ns + FAR_NS
                               ? distribution_quantile(tally->samples, 0.5)
                               : 0;
    }
    return roles;
}

double roles_ns(const struct roles *roles, const struct call *call) {
    const struct eras *eras = index_get(&roles->eras, launch_key(call->site, call->subject));
    if (eras && are_eras(eras)) {
        const struct era *era = &eras->list.items[eras->list.count - 1];
        while (era > eras->list.items && era->start_ns > call->start_ns)
            era--;
        if (era->samples > 1)
            return fmax(era->sum_ns / (double)era->samples, LEAST_WORK_NS);
    }
    const struct tally *tally =
        roles->of_call ? index_get(&roles->times, role_key(roles, call)) : NULL;
    return tally ? (double)tally->median_ns : 0;
}
