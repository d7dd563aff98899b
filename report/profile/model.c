#include "profile/model.h"

#include "base/spill.h"

struct api_total *run_api_total(struct run *run, const struct api *api) {
    uint64_t key = hash_text(RECORD_COUNTS, api->name);
    struct api_total *total = index_get(&run->known, key);
    if (!total) {
        total = index_put(&run->known, key, NEW(struct api_total));
        total->api = api;
        LIST_ADD(run->apis, total);
    }
    return total;
}

static int earliest_first(const void *left, const void *right) {
    return ORDER((*(struct process *const *)left)->start_unix_ns,
                 (*(struct process *const *)right)->start_unix_ns);
}

void process_drop_idle_sites(struct process *process) {
    size_t kept = 0;
    FOR_EACH (site, process->sites) {
        size_t follow_ups = 0;
        FOR_EACH (follow_up, site->follow_ups)
            if (follow_up->calls)
                site->follow_ups.items[follow_ups++] = follow_up;
        site->follow_ups.count = follow_ups;
        if (site->cause && !site->cause->calls)
            site->cause = NULL;
        if (site->calls)
            process->sites.items[kept++] = site;
    }
    process->sites.count = kept;
}

void run_show_arguments(struct run *run) {
    bool has_all = true;
    FOR_EACH (process, run->processes) {
        process->command = process->whole_command ? process->whole_command : process->command;
        has_all &= process->whole_command != NULL;
    }
    if (!has_all)
        LIST_ADD(run->notices, "the arguments were not recorded; that takes `cudaspy run "
                               "--show-arguments` or CUDASPY_SHOW_ARGUMENTS=1");
}

uint64_t run_calls_but_getters(const struct run *run) {
    uint64_t calls = 0;
    FOR_EACH (total, run->apis)
        calls += total->api->class == CLASS_GETTER ? 0 : total->calls;
    return calls;
}

bool run_has_all_products(const struct run *run) {
    FOR_EACH (process, run->processes)
        if (!(process->features & FEATURE_PRODUCTS))
            return false;
    return !(run->flags & PROFILE_LOST_PRODUCTS);
}

uint64_t run_rank_count(const struct run *run) {
    struct index ranks = {0};
    FOR_EACH (process, run->processes)
        if (process->rank >= 0)
            index_add(&ranks, hash_mix(0, (uint32_t)process->rank));
    return ranks.map.count;
}

process_list run_processes(const struct run *run) {
    process_list processes = {0};
    FOR_EACH (process, run->processes)
        LIST_ADD(processes, process);
    return processes;
}

site_list run_sites(const struct run *run) {
    site_list sites = {0};
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            LIST_ADD(sites, site);
    return sites;
}

process_list processes_by_start(process_list processes) {
    process_list sorted = {0};
    FOR_EACH (process, processes)
        LIST_ADD(sorted, process);
    LIST_SORT(sorted, earliest_first);
    return sorted;
}

uint64_t processes_span_ns(process_list processes) {
    process_list sorted = processes_by_start(processes);
    uint64_t span_ns = 0, covered_until = 0;
    FOR_EACH (process, sorted) {
        uint64_t start = process->start_unix_ns, end = process_end_unix_ns(process);
        if (end > covered_until) {
            span_ns += end - (start > covered_until ? start : covered_until);
            covered_until = end;
        }
    }
    return span_ns;
}

struct process *process_copy(const struct process *process, int thread) {
    struct process *copy = memcpy(NEW(struct process), process, sizeof *process);
    struct index copies = {0};
    copy->sites.count = 0;
    FOR_EACH (site, process->sites) {
        struct site *own = memcpy(NEW(struct site), site, sizeof *site);
        own->process = copy;
        LIST_ADD(copy->sites, index_put(&copies, hash_mix(0, (uintptr_t)site), own));
    }
    size_t count = 0;
    FOR_EACH (call, process->calls)
        count += thread == ALL_THREADS || call.thread == thread;
    copy->calls.items = NEW_ARRAY(struct call, count);
    copy->calls.count = 0;
    FOR_EACH (call, process->calls) {
        call.site = index_get(&copies, hash_mix(0, (uintptr_t)call.site));
        if (thread == ALL_THREADS || call.thread == thread)
            copy->calls.items[copy->calls.count++] = call;
    }
    return copy;
}

void process_take_turn(const struct process *process) {
    enum { WORTH_PAGING_OUT = 20000 };
    static const struct process *previous;
    static size_t items_in_memory;
    if (process == previous)
        return;
    previous = process;
    if (items_in_memory >= WORTH_PAGING_OUT) {
        spill_page_out();
        items_in_memory = 0;
    }
    items_in_memory += process->calls.count + process->sites.count;
}

bool process_has_unknown_python(const struct process *process) {
    FOR_EACH (site, process->sites)
        FOR_EACH (frame, site->stack->frames)
            if (frame.binary && frame.binary->flags & MODULE_UNKNOWN_PYTHON &&
                !site->stack->has_python)
                return true;
    return false;
}

size_t process_first_call_from(const struct process *process, uint64_t time_ns) {
    size_t low = 0, high = process->calls.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process->calls.items[middle].start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t process_work_calls(const struct process *process) {
    uint64_t calls = 0;
    FOR_EACH (site, process->sites)
        calls += api_queues_work(site->api) ? site->calls : 0;
    return calls;
}

const char *process_label(const struct process *process) {
    return process->rank >= 0 ? arena_format("rank %d on %s", process->rank, process->host)
                              : arena_format("pid %d on %s", process->pid, process->host);
}

size_t process_first_sample_from(const struct process *process, uint64_t time_ns) {
    size_t low = 0, high = process->host_samples.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process->host_samples.items[middle].start_ns < time_ns + process->skipped_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool run_tracks_memory(const struct run *run) {
    FOR_EACH (process, run->processes)
        if (!(process->features & FEATURE_MEMORY) || process->flags & PROFILE_MEMORY_OFF)
            return false;
    return true;
}
