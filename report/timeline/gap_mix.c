#include "timeline/gap_mix.h"

/* The samples of a running thread with one Python stack, or with none. */
struct running {
    double weights[2]; /* on a core, and waiting for one */
    double snapshots;
};

struct mixer {
    struct host_sites *sites;
    gap_parts parts;
    struct index places, by_python;
};

static struct running *running_at(struct mixer *mixer, const struct stack *python) {
    struct running *running = index_get(&mixer->by_python, hash_mix(0, (uintptr_t)python));
    return running
               ? running
               : index_put(&mixer->by_python, hash_mix(0, (uintptr_t)python), NEW(struct running));
}

static void add_part(struct mixer *mixer, struct host_sample sample, const struct stack *next,
                     double weight) {
    const struct site *site = weight ? host_site_of(mixer->sites, sample, next) : NULL;
    if (!site)
        return;
    uint64_t *place = index_number(&mixer->places, hash_mix(0, (uintptr_t)site));
    if (!*place) {
        LIST_ADD(mixer->parts, (struct gap_part){.site = site});
        *place = mixer->parts.count;
    }
    mixer->parts.items[*place - 1].share += weight;
}

static bool is_running(const struct host_sample *sample) {
    return sample->state == HOST_RUNNING || sample->state == HOST_RUNNABLE;
}

static int largest_first(const void *left, const void *right) {
    return ORDER(((const struct gap_part *)right)->share, ((const struct gap_part *)left)->share);
}

/* The samples say how long a thread ran with each Python stack, and the snapshots where. */
gap_parts gap_mix(struct host_sites *sites, gap_samples samples, bool only_exposed) {
    struct mixer mixer = {.sites = sites};
    double all = 0;
    FOR_EACH (one, samples) {
        const struct host_sample *sample = one.sample;
        if (only_exposed && !one.is_exposed)
            continue;
        if (sample->flags & SAMPLE_IS_SNAPSHOT) {
            running_at(&mixer, sample->python)->snapshots += sample->weight_us;
            continue;
        }
        all += sample->weight_us;
        if (is_running(sample))
            running_at(&mixer, sample->python)->weights[sample->state == HOST_RUNNABLE] +=
                sample->weight_us;
    }
    FOR_EACH (one, samples) {
        struct host_sample sample = *one.sample;
        const struct running *running = running_at(&mixer, sample.python);
        if (only_exposed && !one.is_exposed)
            continue;
        if (sample.flags & SAMPLE_IS_SNAPSHOT) {
            double share = all ? sample.weight_us / running->snapshots / all : 0;
            add_part(&mixer, sample, one.next, share * running->weights[0]);
            sample.state = HOST_RUNNABLE;
            add_part(&mixer, sample, one.next, share * running->weights[1]);
        } else if (!is_running(&sample) || !running->snapshots) {
            add_part(&mixer, sample, one.next, sample.weight_us / all);
        }
    }
    LIST_SORT(mixer.parts, largest_first);
    return mixer.parts;
}
