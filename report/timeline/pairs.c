#include "timeline/pairs.h"

#include <math.h>

#include "timeline/machine.h"

typedef LIST(const struct gpu_sample *) sample_list;

static double offset_ns(const struct gpu_sample *sample) {
    return (double)sample->gpu_start_ns - (double)sample->start_ns;
}

static double most_drift_ns(const struct gpu_sample *earlier, const struct gpu_sample *later) {
    static const double MOST_DRIFT = 50e-6;
    return MOST_DRIFT * (double)(later->start_ns - earlier->start_ns);
}

/* The two clocks differ by an offset that is least for a sample on an idle stream. They also drift
 * apart, so that floor may rise slowly from one sample to the next. */
static double *offset_floors(sample_list samples) {
    const struct gpu_sample *const *all = samples.items;
    double *floors = NEW_ARRAY(double, samples.count);
    floors[0] = offset_ns(all[0]);
    for (size_t i = 1; i < samples.count; i++)
        floors[i] = fmin(offset_ns(all[i]), floors[i - 1] + most_drift_ns(all[i - 1], all[i]));
    for (size_t i = samples.count - 1; i--;)
        floors[i] = fmin(floors[i], floors[i + 1] + most_drift_ns(all[i], all[i + 1]));
    return floors;
}

/* The middle of the lowest values that lie close together. */
static double lowest_cluster(double values[], size_t count) {
    enum { CLOSE_NS = 2000 };
    list_sort(values, count, sizeof *values, doubles_ascending);
    size_t first = 0;
    while (first + 1 < count && values[first + 1] - values[first] > CLOSE_NS)
        first++;
    first = first + 1 < count ? first : 0;
    size_t end = first + 1;
    while (end < count && values[end] - values[first] <= 2 * CLOSE_NS)
        end++;
    return values[(first + end) / 2];
}

/* How much later than on an idle stream the GPU reached a sample's first event. A thread that was
 * held up makes the floor too low, so the neighbours near it must agree. */
static double lag_ns(sample_list samples, const double floors[], size_t index) {
    enum { NEIGHBOURS = 16, NEAR_FLOOR_NS = 60000 };
    double offset = offset_ns(samples.items[index]), near[2 * NEIGHBOURS + 1];
    if (offset - floors[index] > NEAR_FLOOR_NS)
        return offset - floors[index];
    size_t found = 0;
    for (size_t i = index > NEIGHBOURS ? index - NEIGHBOURS : 0;
         i < samples.count && i <= index + NEIGHBOURS; i++)
        if (offset_ns(samples.items[i]) - floors[i] <= NEAR_FLOOR_NS &&
            fabs(floors[i] - floors[index]) < NEAR_FLOOR_NS / 4.0)
            near[found++] = offset_ns(samples.items[i]);
    return offset - lowest_cluster(near, found);
}

static bool is_mostly_pageable(const struct site *site) {
    return 2 * site->pageable > site->sampled;
}

static bool waits_for_its_copy(const struct site *site, uint32_t bytes) {
    enum api_memory host = is_mostly_pageable(site) ? MEMORY_PAGEABLE : MEMORY_PINNED;
    return api_copies(site->api->class) && api_wait_of(site->api, site->direction, host, bytes);
}

static bool crosses_bus(const struct site *site) {
    return site->direction == TO_HOST || site->direction == TO_DEVICE;
}

static double transfer_ns(const struct site *site, double bytes) {
    uint32_t bus = process_card(site->process, site->device).bus_bytes_per_us;
    return EMPTY_KERNEL_NS +
           1e5 * bytes / ((bus ? bus : MOST_BUS_BYTES_PER_US) * BUS_PAYLOAD_PERCENT);
}

/* The host moves each piece between the program's memory and the driver's. All but one of those
 * moves overlap the transfer. */
double staged_copy_ns(const struct site *site, uint32_t bytes, double whole_ns) {
    double piece = fmin(bytes, STAGING_BYTES);
    return bytes && crosses_bus(site)
               ? fmin(whole_ns, whole_ns * (1 - piece / bytes) + transfer_ns(site, piece))
               : whole_ns;
}

/* On an idle stream, the work begins once the call has ended. */
static double unwaited_ns(const struct gpu_sample *sample, double lag) {
    double elapsed = (double)sample->elapsed_ns,
           idle_pair = (double)sample->call_ns + IDLE_PAIR_NS - lag;
    /* A pair that is far shorter than the call cannot have held it, so the stream was not idle. */
    bool was_idle = idle_pair > QUEUED_PAIR_NS && elapsed > idle_pair - 2 * QUEUED_PAIR_NS;
    double ns = elapsed - (was_idle ? idle_pair : QUEUED_PAIR_NS);
    /* A slow or cold host is late with the second event, and short work may end before that. */
    double late = (double)sample->ending_ns - PROMPT_EVENT_NS;
    if (was_idle && late > 0 && ns < late + PROMPT_EVENT_NS + QUEUED_PAIR_NS)
        ns -= late;
    /* The GPU begins a graph while the host is still launching it. */
    const struct graph_contents *graph = sample->site->graph;
    return graph ? fmax(ns, fmin((double)graph->nodes.count * EMPTY_KERNEL_NS,
                                 elapsed - QUEUED_PAIR_NS))
                 : ns;
}

/* Around a small copy, the events mostly time the GPU's change from one engine to another. */
static double work_ns(const struct gpu_sample *sample, double lag) {
    enum { SLOWEST_BUS_DIVISOR = 4 };
    const struct site *site = sample->site;
    bool waits = waits_for_its_copy(site, sample->subject);
    double ns = waits ? (double)sample->elapsed_ns - WAITING_PAIR_NS : unwaited_ns(sample, lag);
    if (waits && is_mostly_pageable(site))
        return staged_copy_ns(site, sample->subject, ns);
    bool is_small = sample->subject && sample->subject <= STAGED_COPY_BYTES;
    return is_small && (waits || crosses_bus(site))
               ? fmin(ns, transfer_ns(site, SLOWEST_BUS_DIVISOR * sample->subject))
               : ns;
}

timed_samples pairs_timed(const struct process *process) {
    LIST(sample_list *) clocks = {0};
    struct index by_clock = {0};
    FOR_EACH (sample, process->gpu_samples) {
        uint64_t key = hash_mix(0, sample.gpu_clock);
        sample_list *samples = index_get(&by_clock, key);
        if (!samples)
            LIST_ADD(clocks, samples = index_put(&by_clock, key, NEW(sample_list)));
        LIST_ADD(*samples, &process->gpu_samples.items[sample_index]);
    }
    timed_samples timed = {0};
    FOR_EACH (samples, clocks) {
        const double *floors = offset_floors(*samples);
        FOR_EACH (sample, *samples) {
            double lag = lag_ns(*samples, floors, sample_index);
            LIST_ADD(timed, (struct timed_sample){sample, work_ns(sample, lag), lag});
        }
    }
    return timed;
}

/* A graph's time includes the gaps between its nodes, and any part of its launch may be the GPU's.
 * The bus may be slower than it can be. */
double pairs_bias_ns(const struct gpu_sample *sample, double ns) {
    const struct site *site = sample->site;
    double beside =
        fmax(0, fmin((double)sample->call_ns, (double)sample->elapsed_ns - ns - QUEUED_PAIR_NS));
    if (site->api->class == CLASS_GRAPH_LAUNCH)
        return beside / 2 +
               (site->graph ? (double)site->graph->nodes.count * PAIR_ERROR_NS : ns / 10);
    bool is_staged = waits_for_its_copy(site, sample->subject) && is_mostly_pageable(site);
    return PAIR_ERROR_NS + (is_staged ? fmin(ns / 4, HEAVY_KERNEL_NS) : 0);
}
