#include "profile/recent.h"

#include "base/amounts.h"
#include "profile/recount.h"

uint64_t recent_ring_start_ns(const struct process *process) {
    return !process->has_lost_calls && process->features & FEATURE_TIMELINE ? 0
           : process->calls.count ? process->calls.items[0].start_ns
                                  : process->wall_ns;
}

void recent_keep_samples(struct process *process, uint64_t from_ns) {
    enum { ENOUGH_SAMPLES = 3 };
    struct index counts = {0};
    size_t count = process->gpu_samples.count;
    struct gpu_sample *end = NEW_ARRAY(struct gpu_sample, count) + count, *first = end;
    for (size_t i = count; i--;) {
        struct gpu_sample sample = process->gpu_samples.items[i];
        uint64_t *later = index_number(&counts, hash_mix((uintptr_t)sample.site, sample.subject));
        if ((*later)++ < ENOUGH_SAMPLES || sample.start_ns >= from_ns)
            *--first = sample;
    }
    process->gpu_samples.items = first;
    process->gpu_samples.count = (size_t)(end - first);
}

/* Only the latest entries have times. Returns false if an older one may belong here too. */
static bool cut_region(struct region *region, uint64_t from_ns) {
    struct region cut = {.name = region->name, .process = region->process};
    FOR_EACH (entry, region->recent) {
        if (entry.start_ns < from_ns)
            continue;
        entry.start_ns -= from_ns;
        entry.end_ns -= from_ns;
        LIST_ADD(cut.recent, entry);
        cut.entries++;
        cut.total_ns += entry.end_ns - entry.start_ns;
        for (size_t kind = 0; kind < COUNT_KINDS; kind++) {
            cut.counts[kind] += entry.counts[kind];
            if (entry.counts[kind] > cut.most[kind])
                cut.most[kind] = entry.counts[kind];
        }
    }
    bool is_whole = cut.entries < region->recent.count || region->entries <= RECENT_ENTRIES;
    *region = cut;
    return is_whole;
}

static void cut_regions(struct run *run, struct process *process, uint64_t from_ns) {
    size_t kept = 0;
    FOR_EACH (region, process->regions) {
        run->recent.lacks_entries |= !cut_region(region, from_ns);
        if (region->entries)
            process->regions.items[kept++] = region;
    }
    process->regions.count = kept;
}

static bool has_call_before(const struct process *process, uint64_t time_ns) {
    FOR_EACH (site, process->sites)
        if (site->calls && site_first_ns(site) < time_ns)
            return true;
    return false;
}

static void cut_process(struct run *run, struct process *process, uint64_t from_ns) {
    process_take_turn(process);
    process->uncut = process_copy(process, ALL_THREADS);
    recent_keep_samples(process, from_ns);
    recount_sites(process, from_ns);
    cut_regions(run, process, from_ns);
    process->has_lost_calls = true;
    process->skipped_ns = from_ns;
    process->start_unix_ns += from_ns;
    process->slow_path_ns = 0;
    process->wall_ns = less(process->wall_ns, from_ns);
}

/* The clocks of two hosts differ, so each has its own. */
static uint64_t *host_end_ns(struct index *ends, const struct process *process) {
    return index_number(ends, hash_text(0, process->host));
}

/* Returns false if the process had ended before the stretch began. */
static bool keep_of_process(struct run *run, struct process *process, uint64_t end_unix_ns) {
    struct recent_past *recent = &run->recent;
    uint64_t age_ns = end_unix_ns - process->start_unix_ns;
    uint64_t from_ns = less(age_ns, recent->asked_ns);
    if (from_ns >= process->wall_ns)
        return false;
    uint64_t ring_ns = recent_ring_start_ns(process);
    if (!has_call_before(process, from_ns)) {
        ring_ns = 0; /* Its totals are exact as they are. */
    } else {
        cut_process(run, process, from_ns > ring_ns ? from_ns : ring_ns);
        recent->is_cut = true;
    }
    if (ring_ns > from_ns && (!recent->is_ring_short || less(age_ns, ring_ns) < recent->covered_ns))
        recent->is_ring_short = true, recent->covered_ns = less(age_ns, ring_ns);
    else if (!recent->is_ring_short && age_ns - from_ns > recent->covered_ns)
        recent->covered_ns = age_ns - from_ns;
    return true;
}

/* What only the whole run has a count of is left out. */
static void recount_apis(struct run *run) {
    FOR_EACH (total, run->apis)
        total->calls = total->errors = 0;
    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            run_api_total(run, site->api)->calls += site->calls;
            run_api_total(run, site->api)->errors += site->errors;
        }
    }
}

void recent_keep(struct run *run, uint64_t ns) {
    run->recent.asked_ns = ns;
    struct index ends = {0};
    FOR_EACH (process, run->processes)
        if (process_end_unix_ns(process) > *host_end_ns(&ends, process))
            *host_end_ns(&ends, process) = process_end_unix_ns(process);
    size_t kept = 0;
    FOR_EACH (process, run->processes)
        if (keep_of_process(run, process, *host_end_ns(&ends, process)))
            run->processes.items[kept++] = process;
    run->recent.is_cut |= kept < run->processes.count;
    run->processes.count = kept;
    if (run->recent.is_cut)
        recount_apis(run);
}
