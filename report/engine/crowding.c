#include "engine/crowding.h"

#include "base/amounts.h"
#include "base/text.h"

static void add_crowd(struct crowd_state *sum, struct crowd crowd, double ns, double share) {
    sum->processes += share * ns * crowd.processes;
    sum->threads += share * ns * crowd.threads;
    sum->running += share * (double)crowd.running_ns;
    sum->waiting += share * (double)crowd.waiting_ns;
}

static struct crowd_state mean(struct crowd_state sum, double ns) {
    return (struct crowd_state){sum.processes / ns, sum.threads / ns, sum.running / ns,
                                sum.waiting / ns};
}

struct crowding crowding_of(const struct analysed_run *run, const struct process *process) {
    const struct timeline *timeline = timelines_get(run->timelines, process);
    struct crowding crowding = {0};
    double all_ns = 0;
    FOR_EACH (count, process->head_counts) {
        struct span span = {less(count.start_ns, process->skipped_ns),
                            less(count.start_ns + count.ns, process->skipped_ns)};
        /* One that lies mostly outside the steady state says little of it. */
        double share = (double)span_overlap_ns(span, timeline->window) / (double)count.ns;
        add_crowd(&crowding.own, count.own, (double)count.ns, share * share);
        add_crowd(&crowding.workers, count.workers, (double)count.ns, share * share);
        all_ns += share * share * (double)count.ns;
        crowding.cores = count.cores;
    }
    return all_ns ? (struct crowding){mean(crowding.own, all_ns), mean(crowding.workers, all_ns),
                                      crowding.cores}
                  : (struct crowding){0};
}

const char *crowding_of_workers_text(struct crowding crowding) {
    struct crowd_state workers = crowding.workers;
    if (workers.processes < 0.5)
        return NULL;
    const char *who = text_amount((uint64_t)(workers.processes + 0.5), "worker process"),
               *cores = text_amount(crowding.cores, "core");
    return crowd_lacks_cores(workers)
               ? arena_format("%s had %.0f busy threads on %s, and those spent %s of their time "
                              "waiting for one",
                              who, workers.threads, cores,
                              text_share(workers.waiting / (workers.waiting + workers.running)))
           : crowd_is_busy(workers)
               ? arena_format("%s kept %.1f of %s busy, and seldom waited", who, workers.running,
                              cores)
               : arena_format("%s used only %.1f of %s, and mostly waited for something else", who,
                              workers.running, cores);
}
