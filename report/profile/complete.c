/* Orders a run's processes, and adds up the times of its APIs. */
#include <string.h>

#include "profile/drivers.h"
#include "profile/infer.h"
#include "profile/model.h"

static int costliest_first(const void *left, const void *right) {
    const struct api_total *a = *(struct api_total *const *)left;
    const struct api_total *b = *(struct api_total *const *)right;
    return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns)
                                      : strcmp(a->api->name, b->api->name);
}

static int by_rank(const void *left, const void *right) {
    int order =
        ORDER((*(struct process *const *)left)->rank, (*(struct process *const *)right)->rank);
    return order ? order
                 : ORDER((*(struct process *const *)left)->start_unix_ns,
                         (*(struct process *const *)right)->start_unix_ns);
}

static struct api_total *add_times(struct run *run, const struct site *site) {
    struct api_total *total = run_api_total(run, site->api);
    total->timed_calls += site->calls;
    total->total_ns += site->total_ns;
    total->max_ns = site->max_ns > total->max_ns ? site->max_ns : total->max_ns;
    distribution_add(&total->latencies, site->latencies);
    return total;
}

void run_complete(struct run *run) {
    LIST_SORT(run->processes, by_rank);
    FOR_EACH (process, run->processes) {
        process_take_turn(process);
        infer_property_queries(run, process);
        drivers_find(process);
        FOR_EACH (site, process->sites) {
            distribution_settle(&site->latencies);
            distribution_settle(&site->gaps);
            add_times(run, site);
        }
    }
    size_t kept = 0;
    FOR_EACH (total, run->apis) {
        distribution_settle(&total->latencies);
        /* In a running process, a site may have been read later than its thread's counts. */
        if (total->calls < total->timed_calls)
            total->calls = total->timed_calls;
        if (total->calls)
            run->apis.items[kept++] = total;
    }
    run->apis.count = kept;
    LIST_SORT(run->apis, costliest_first);
}

struct run *run_of_process(struct process *process) {
    struct run *run = NEW(struct run);
    LIST_ADD(run->processes, process);
    FOR_EACH (site, process->sites) {
        struct api_total *total = add_times(run, site);
        total->calls += site->calls;
        total->inferred_calls += site->is_inferred ? site->calls : 0;
        total->errors += site->errors;
    }
    FOR_EACH (total, run->apis)
        distribution_settle(&total->latencies);
    return run;
}
