#include "analysis/stalls.h"

#include "base/amounts.h"
#include "costs/keys.h"
#include "timeline/idle.h"

static enum idle_cause cause_within(const struct call *call) {
    const struct api *api = call->site->api;
    return call_waits(call) && (api->class == CLASS_SYNC || api_queues_work(api)) ? IDLE_SYNC
           : api->compiles                                                        ? IDLE_COMPILE
                                                                                  : IDLE_SLOW_CALL;
}

/* Returns what the samples leave of a gap. */
static uint64_t add_samples(struct account *account, const struct gap_kind *kind, uint64_t gap_ns) {
    uint64_t left_ns = gap_ns;
    for (size_t i = 0; kind && gap_ns >= LONG_GAP_NS && i < kind->whole.count; i++) {
        const struct site *site = kind->whole.items[i].site->host->like;
        uint64_t ns = (uint64_t)(kind->whole.items[i].share * (double)gap_ns);
        account_charge(account, (struct charge){site, .cause = host_idle_cause(site)})
            ->costs[COST_HOST_NS] += ns;
        left_ns = less(left_ns, ns);
    }
    return left_ns;
}

/* The host's time from one call's start to another's: in each call, and in the gap before it. `any`
 * is the process's timeline, with or without GPU time, or NULL. */
static void add_calls(struct account *account, const struct process *process,
                      const struct timeline *any, size_t first, size_t end) {
    const struct call *calls = process->calls.items, *latest = &calls[first];
    for (const struct call *call = latest; call <= &calls[end]; call++) {
        const struct api *api = call->site->api;
        bool is_on_feeder = !any || any->schedule.placed[call - calls].is_on_feeder;
        uint64_t gap_ns = is_on_feeder ? less(call->start_ns, call_end_ns(latest)) : 0;
        if (gap_ns && (api->compiles || api->unbuilt))
            account_charge(account, (struct charge){call->site, .cause = IDLE_COMPILE})
                ->costs[COST_HOST_NS] += gap_ns;
        else if (gap_ns)
            account_charge(account,
                           (struct charge){call->site, .cause = IDLE_HOST, .from = latest->site})
                ->costs[COST_HOST_NS] += add_samples(
                account, any ? gap_before(&any->gaps, (size_t)(call - calls)) : NULL, gap_ns);
        if (call < &calls[end])
            account_charge(account, (struct charge){call->site, .cause = cause_within(call)})
                ->costs[COST_HOST_NS] += call->duration_ns;
        latest = is_on_feeder && call_end_ns(call) > call_end_ns(latest) ? call : latest;
    }
}

static struct account usual_account(const struct process *process, const struct timeline *any,
                                    const struct steady_steps *steady) {
    struct account usual = {0};
    for (size_t step = 0, next = 0; step < steps_in_window(steady); step++) {
        if (next < steady->stalls.count && steady->stalls.items[next].step == step)
            next++;
        else
            add_calls(&usual, process, any, steady->starts.items[step],
                      steady->starts.items[step + 1]);
    }
    return usual;
}

/* What took most beyond its usual time, and by how much. */
static struct charge culprit_of(const struct process *process, const struct timeline *any,
                                const struct steady_steps *steady, struct account *usual,
                                size_t step) {
    struct account own = {0};
    add_calls(&own, process, any, steady->starts.items[step], steady->starts.items[step + 1]);
    struct charge culprit = {.site = process->calls.items[steady->starts.items[step]].site};
    uint64_t most_ns = 0;
    FOR_EACH (charge, own.charges) {
        struct charge subject = {charge->site, .cause = charge->cause, .from = charge->from};
        uint64_t ns =
            less(charge->costs[COST_HOST_NS],
                 account_charge(usual, subject)->costs[COST_HOST_NS] / usual_steps(steady));
        if (ns >= most_ns)
            culprit = subject, most_ns = ns;
    }
    culprit.costs[COST_HOST_NS] = most_ns;
    return culprit;
}

/* The site whose work in the step was most beyond its usual time. It
 * must explain half of the stall; or else NULL. */
static const struct site *longest_work(const struct timeline *timeline, struct stall stall) {
    const struct steady_steps *steady = &timeline->steps;
    struct account work = {0};
    double steps = (double)steps_in_window(steady);
    for (size_t i = steady->starts.items[stall.step]; i < steady->starts.items[stall.step + 1]; i++)
        account_charge(&work,
                       (struct charge){.site = timeline->schedule.process->calls.items[i].site})
            ->costs[COST_GPU_NS] += span_length_ns(timeline->schedule.placed[i].gpu);
    const struct site *longest = NULL;
    uint64_t most_ns = (span_length_ns(stall.span) - steady->median_ns) / 2;
    FOR_EACH (charge, work.charges) {
        uint64_t ns =
            less(charge->costs[COST_GPU_NS],
                 (uint64_t)((double)timeline_site_use(timeline, charge->site).gpu_ns / steps));
        if (ns > most_ns)
            longest = charge->site, most_ns = ns;
    }
    return longest;
}

total_list stalls_of(const struct run_steps *all, const struct timelines *timelines,
                     struct symbolizer *symbolizer) {
    struct account stalls = {0};
    FOR_EACH (steps, all->of_loop) {
        const struct timeline *timeline = timelines_get(timelines, steps->process);
        if (timeline && !timeline->steps.stalls.count)
            continue;
        process_take_turn(steps->process);
        struct steady_steps steady = timeline ? timeline->steps : steady_steps_of(NULL, steps);
        const struct timeline *any = timelines_get_any(timelines, steps->process);
        struct account usual =
            steady.stalls.count ? usual_account(steps->process, any, &steady) : (struct account){0};
        FOR_EACH (stall, steady.stalls) {
            struct charge culprit = culprit_of(steps->process, any, &steady, &usual, stall.step);
            /* The host's clock alone cannot tell a stall from a wait for the earlier steps' work.
             */
            if (!timeline && culprit.cause == IDLE_SYNC && !all->per_step[COUNT_SYNC].median)
                continue;
            /* A host that runs ahead has no part in a stall, unless it waits. */
            uint64_t excess_ns = span_length_ns(stall.span) - steady.median_ns;
            bool may_be_work =
                culprit.cause == IDLE_SYNC || 2 * culprit.costs[COST_HOST_NS] < excess_ns;
            const struct site *work =
                timeline && may_be_work ? longest_work(timeline, stall) : NULL;
            culprit =
                work ? (struct charge){work, .cause = IDLE_SYNC}
                     : (struct charge){culprit.site, .cause = culprit.cause, .from = culprit.from};
            uint64_t *costs = account_charge(&stalls, culprit)->costs;
            costs[COST_STRETCHES]++;
            costs[COST_HOST_NS] += excess_ns;
        }
    }
    return totals_of(symbolizer, stalls.charges, KEYS(by_idle_cause), COST_HOST_NS);
}

/* The mean, with the first wait after the last step. */
static uint64_t awaited_step_ns(const struct steps *steps) {
    const struct process *process = steps->process;
    size_t next = steps->recent.items[steps->recent.count - 1].end_call;
    while (next < process->calls.count && !call_waits(&process->calls.items[next]))
        next++;
    uint64_t ns = next < process->calls.count ? process->calls.items[next].duration_ns : 0;
    FOR_EACH (step, steps->recent)
        ns += step_index >= steps->first_steady ? step.ns : 0;
    return ns / (steps->recent.count - steps->first_steady);
}

uint64_t usual_step_ns(const struct run_steps *steps, const struct timelines *timelines) {
    uint64_t ns = steps->median_ns;
    if (!steps->of_loop.count || steps->per_step[COUNT_SYNC].median)
        return ns;
    const struct steps *lead = steps->of_loop.items[0];
    const struct timeline *timeline = timelines_get(timelines, lead->process);
    if (!timeline || !steps_in_window(&timeline->steps))
        raise_to(&ns, awaited_step_ns(lead));
    else if (!lead->region)
        raise_to(&ns, timeline->steps.median_ns);
    else /* The time between two entries is no part of either. */
        FOR_EACH (use, timeline->devices)
            raise_to(&ns, use.usual_busy_ns / usual_steps(&timeline->steps));
    return ns;
}
