/* Bins an API's latencies and call times for the page's charts. */
#include "render/html/data.h"

enum { LATENCY_BINS = 128 }; /* two to each doubling of a 64-bit duration */

/* The number of the first bin in use, and the counts from there to the last one in use. */
static json_t *json_series(const uint64_t counts[], size_t end) {
    size_t first = 0;
    while (end && !counts[end - 1])
        end--;
    while (first < end && !counts[first])
        first++;
    json_t *series = json_pack("[o]", json_count(first));
    for (size_t i = first; i < end; i++)
        json_array_append_new(series, json_count(counts[i]));
    return series;
}

/* Bin N begins at 2^(N/2) ns. */
static unsigned latency_bin(uint64_t ns) {
    static const double root_of_two = 1.4142135623730951;
    unsigned octave = bit_length(ns | 1) - 1;
    return 2 * octave + ((double)ns >= root_of_two * (double)(1ULL << octave));
}

void html_add_histogram(json_t *api, site_list sites) {
    uint64_t counts[LATENCY_BINS] = {0};
    FOR_EACH (site, sites)
        FOR_EACH (bin, site->latencies)
            counts[latency_bin(bin.ns)] += bin.count;
    json_object_set_new(api, "histogram", json_series(counts, LATENCY_BINS));
}

struct time_axis html_time_axis(const struct run *run) {
    process_list sorted = processes_by_start(run_processes(run));
    struct time_axis axis = {0};
    uint64_t skipped_ns = 0, covered_until = 0;
    FOR_EACH (process, sorted) {
        uint64_t start = process->start_unix_ns, end = process_end_unix_ns(process);
        skipped_ns += start > covered_until ? start - covered_until : 0;
        covered_until = end > covered_until ? end : covered_until;
        uint64_t *start_ns = NEW(uint64_t);
        *start_ns = start - skipped_ns;
        index_put(&axis.starts, hash_mix(0, (uintptr_t)process), start_ns);
    }
    axis.span_ns = covered_until - skipped_ns;
    return axis;
}

static double within(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

/* Shares calls evenly among the slots between two positions, which are in units of slots. */
static void spread(double slots[], double from, double to, double calls) {
    from = within(from, 0, HTML_TIME_SLOTS - 1e-6);
    to = within(to, from, HTML_TIME_SLOTS);
    if (to <= from) {
        slots[(size_t)from] += calls;
        return;
    }
    for (size_t i = (size_t)from; (double)i < to; i++) {
        double overlap = within((double)i + 1, from, to) - within((double)i, from, to);
        slots[i] += calls * overlap / (to - from);
    }
}

static void add_site(double slots[], const struct site *site, const struct time_axis *axis) {
    const uint64_t *start_ns = index_get(&axis->starts, hash_mix(0, (uintptr_t)site->process));
    double slot_ns = (double)(axis->span_ns ? axis->span_ns : 1) / HTML_TIME_SLOTS;
    /* A period is coarse: it may begin before the site's first call, and outlast the process. */
    double wall_ns = (double)site->process->wall_ns, first_ns = wall_ns;
    FOR_EACH (period, site->timeline)
        if (!period.width_ns && (double)period.start_ns < first_ns)
            first_ns = (double)period.start_ns;
    FOR_EACH (period, site->timeline) {
        double from_ns = within((double)period.start_ns, first_ns, wall_ns);
        double to_ns = within((double)period.start_ns + (double)period.width_ns, from_ns, wall_ns);
        spread(slots, ((double)*start_ns + from_ns) / slot_ns,
               ((double)*start_ns + to_ns) / slot_ns, (double)period.calls);
    }
}

void html_add_timeline(json_t *api, site_list sites, const struct time_axis *axis) {
    double slots[HTML_TIME_SLOTS] = {0}, sum = 0.5;
    FOR_EACH (site, sites)
        add_site(slots, site, axis);
    /* Rounding the running sum, not each slot, keeps the total exact. */
    uint64_t counts[HTML_TIME_SLOTS], placed = 0;
    for (size_t i = 0; i < HTML_TIME_SLOTS; i++) {
        sum += slots[i];
        counts[i] = (uint64_t)sum - placed;
        placed += counts[i];
    }
    json_object_set_new(api, "timeline", json_series(counts, HTML_TIME_SLOTS));
}
