#include "gate/census.h"

#include "base/amounts.h"
#include "base/text.h"
#include "frames/loops.h"
#include "frames/source.h"

struct taker {
    const struct report *report;
    census_calls calls;
    struct index stepping, by_key, by_site, loops_by_key, loops_by_frame;
    LIST(struct census_loop *) loops;
};

uint64_t census_site_total(const struct site *site, size_t measure) {
    unsigned kinds = count_kinds_of(site->api, site->attribute);
    uint64_t calls = api_queues_work(site->api) ? less(site->calls, site->captured) : site->calls;
    return measure == COUNT_SYNC      ? site->syncs
           : measure == MEASURE_BYTES ? (kinds >> COUNT_COPY & 1 && calls ? site->amount_sum : 0)
                                      : (kinds >> measure & 1) * calls;
}

static struct census_loop *loop_for(struct taker *taker, uint64_t key, const struct frame *frame,
                                    const struct process *process) {
    struct census_loop *loop = index_get(&taker->loops_by_key, key);
    if (loop)
        return loop;
    LIST_ADD(taker->loops, loop = index_put(&taker->loops_by_key, key, NEW(struct census_loop)));
    const struct run_steps *steps = &taker->report->steps;
    const struct frame *step_loop = steps->of_loop.count ? steps->of_loop.items[0]->loop : NULL;
    loop->frame = frame;
    loop->name = loop_name_of(frame, process);
    loop->is_step_loop = !frame || (step_loop && frame_hash(step_loop) == frame_hash(frame));
    return loop;
}

static void find_loops(struct taker *taker, struct census_call *call,
                       const struct process *process) {
    const frame_list frames = call->trace->frames;
    uint64_t context = 0;
    for (const struct frame *frame = frames.items + frames.count; frame-- > frames.items;) {
        if (!frame->line || (!frame->is_python && frame->origin != ORIGIN_USER))
            continue;
        uint64_t key = hash_mix(frame_hash(frame), frame->address);
        frame_list *around = index_get(&taker->loops_by_frame, key);
        if (!around)
            *(around = index_put(&taker->loops_by_frame, key, NEW(frame_list))) =
                loops_all_in(frame, process);
        for (size_t i = around->count; i--;) {
            const struct frame *loop = &around->items[i];
            context = hash_mix(context, frame_hash(loop));
            LIST_ADD(call->loops, loop_for(taker, context, loop, process));
        }
        context = frame->origin == ORIGIN_USER ? hash_mix(context, frame_hash(frame)) : context;
    }
}

static void find_caller(struct census_call *call, const struct process *process) {
    call->caller = trace_caller(call->trace);
    call->around_caller = call->caller ? source_around(call->caller, process) : "";
    if (call->caller && !*call->around_caller)
        call->around_caller = loop_name_of(call->caller, process)->function;
}

static bool follows_clock(const struct site *site, const struct index *feeders) {
    enum { PAUSE_NS = 1000 * 1000 };
    FOR_EACH (share, site->shares)
        if (index_get(feeders, hash_mix(0, share.table)))
            return false;
    return feeders->map.count && distribution_quantile(site->gaps, 0.5) >= PAUSE_NS;
}

static void add_site(struct taker *taker, const struct site *site, const struct index *feeders) {
    if (!count_kinds_of(site->api, site->attribute) && !site->syncs)
        return;
    struct symbolizer *symbolizer = taker->report->symbolizer;
    const struct trace *trace = trace_of(symbolizer, site->stack)->unrefined;
    const char *kernel = site->api->class == CLASS_LAUNCH && site->kernel
                             ? text_printable(kernel_name(symbolizer, site))
                             : "";
    uint64_t key = hash_text(hash_text(trace->hash, site->api->name), kernel);
    struct census_call *call = index_get(&taker->by_key, key);
    if (!call) {
        LIST_ADD(taker->calls, call = index_put(&taker->by_key, key, NEW(struct census_call)));
        struct analysed_run run = report_analysed_run(taker->report);
        *call = (struct census_call){.trace = trace,
                                     .kernel = kernel,
                                     .line = loop_name_of(trace_location(trace), site->process),
                                     .around = source_around(trace_location(trace), site->process),
                                     .is_suppressed =
                                         suppressions_match_site(&run, &step_growth, site, NULL)};
        find_caller(call, site->process);
        find_loops(taker, call, site->process);
    }
    LIST_ADD(call->sites, site);
    index_put(&taker->by_site, hash_mix(0, (uintptr_t)site), call);
    for (size_t measure = 0; measure < MEASURES; measure++)
        call->totals[measure] += census_site_total(site, measure);
    call->outlasts_set_up |= !index_get(&taker->stepping, hash_mix(0, (uintptr_t)site->process));
    call->follows_clock |= follows_clock(site, feeders);
}

/* Otherwise its thread works for the one that marks the steps, as a backward pass's does. */
static bool has_own_loop(const struct census_call *call) {
    return call->loops.count && call->loops.items[0]->name && call->trace->own == call->trace;
}

/* Notes what the warm-up holds. A call without a known loop lies in the steps that were inferred.
 */
static void follow_steps(struct taker *taker, const struct steps *steps) {
    const struct step *recent = steps->recent.items;
    size_t steady = recent[census_warm_up(steps)].first_call;
    uint16_t thread = steady ? steps->process->calls.items[recent->marking_call].thread : 0;
    for (size_t i = recent->first_call; i < steps->process->calls.count; i++) {
        const struct call *made = &steps->process->calls.items[i];
        struct census_call *call =
            made->kinds ? index_get(&taker->by_site, hash_mix(0, (uintptr_t)made->site)) : NULL;
        bool is_warm_up = call && i < steady && (made->thread == thread || !has_own_loop(call));
        for (size_t measure = 0; is_warm_up && measure < MEASURES; measure++)
            call->starts[measure] += call_measure(made, measure);
        if (call)
            call->outlasts_set_up = true;
        if (call && !call->loops.count && i < recent[steps->recent.count - 1].end_call)
            LIST_ADD(call->loops, loop_for(taker, hash_mix(0, 0), NULL, steps->process));
    }
}

/* A call that the user's code makes itself comes at most once in a round. Beneath a library, there
 * may be loops that cannot be seen, so the steps say more, and failing those the commonest count.
 */
static void count_rounds(struct census_loop *loop, const struct run_steps *steps) {
    const struct census_call *own = NULL, *commonest = NULL;
    struct index votes = {0};
    uint64_t own_calls = 0, most_votes = 0;
    FOR_EACH (call, loop->direct) {
        uint64_t calls = census_work(call->totals),
                 *count = index_number(&votes, hash_mix(0, calls));
        if (loop->name && call->trace->site->origin == ORIGIN_USER && calls > own_calls)
            own = call, own_calls = calls;
        if (++*count > most_votes)
            commonest = call, most_votes = *count;
    }
    const struct census_call *unit = own ? own : loop->is_step_loop ? NULL : commonest;
    if (unit) {
        loop->rounds = census_work(unit->totals);
        loop->warm_up = census_work(unit->starts);
    } else if (commonest) {
        loop->rounds = steps->summed_count;
        FOR_EACH (of_process, steps->of_loop)
            loop->warm_up += census_warm_up(of_process);
    }
}

census_calls census_of(const struct report *report) {
    struct taker taker = {.report = report};
    FOR_EACH (steps, report->steps.of_loop)
        index_add(&taker.stepping, hash_mix(0, (uintptr_t)steps->process));
    FOR_EACH (process, report->run->processes) {
        struct index feeders = {0};
        process_take_turn(process);
        FOR_EACH (site, process->sites)
            for (size_t i = 0; site_work_calls(site) && i < site->shares.count; i++)
                index_add(&feeders, hash_mix(0, site->shares.items[i].table));
        FOR_EACH (site, process->sites)
            add_site(&taker, site, &feeders);
    }
    FOR_EACH (steps, report->steps.of_loop) {
        process_take_turn(steps->process);
        follow_steps(&taker, steps);
    }
    FOR_EACH (call, taker.calls)
        if (call->loops.count && census_work(call->totals))
            LIST_ADD(call->loops.items[call->loops.count - 1]->direct, call);
    FOR_EACH (loop, taker.loops)
        count_rounds(loop, &report->steps);
    return taker.calls;
}
