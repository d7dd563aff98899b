#include "costs/keys.h"
#include "engine/crowding.h"
#include "engine/host_finding.h"
#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "frames/source.h"
#include "rules/rules.h"

enum { MIN_GAPS = 3 };

/* A server that has no request is not starving its GPU. */
static bool selects(const struct analysed_run *run, const struct site *site) {
    (void)run;
    enum host_state state = site->host->state;
    return state != HOST_RUNNABLE && state != HOST_GC && state != HOST_GIL && state != HOST_IO;
}

static void describe_workers(struct finding *finding, struct crowding crowding) {
    double free_cores = crowding.cores - crowding.workers.running - crowding.own.running;
    finding->headline = "the GPU waits while the host waits for other processes";
    finding->evidence = crowding_of_workers_text(crowding);
    finding->advice =
        !finding->evidence ? "have them work ahead of the steps, or make their work cheaper."
        : !crowd_is_busy(crowding.workers)
            ? "find out what they wait for, such as a disk or the network, and have more of them "
              "work ahead of the steps."
        : free_cores >= 1.5
            ? arena_format(
                  "add workers, since about %.0f cores are free, or make their work cheaper.",
                  free_cores)
            : "make their work cheaper, or move it to the device. There is no core for more of "
              "them.";
}

static void describe(const struct analysed_run *run, struct finding *finding, charge_list charges) {
    finding->evidence = host_finding_evidence(run, charges);
    struct crowding crowding = crowding_of(run, finding->process);
    total_list states = totals_of(run->symbolizer, charges, KEYS(by_api), COST_IDLE_NS);
    switch (states.items[0]->lead->site->host->state) {
    case HOST_CHILD:
        describe_workers(finding, crowding);
        break;
    case HOST_SLEEP:
        finding->headline = "the GPU waits while the host sleeps";
        finding->advice = "wait for the thing itself, with an event or a queue, or queue the GPU's "
                          "next work before sleeping.";
        break;
    case HOST_LOCK:
    case HOST_BLOCKED:
        finding->headline = "the GPU waits while the host is blocked here";
        finding->evidence = crowd_is_busy(crowding.workers) ? crowding_of_workers_text(crowding)
                                                            : finding->evidence;
        finding->advice = "have whatever it waits for work further ahead, or faster. If it waits "
                          "for requests, there is nothing to fix.";
        break;
    default:
        finding->headline = "the GPU waits while the host computes here";
        finding->advice =
            "make this cheaper, as by working on whole arrays or on the device. Or do "
            "it while the GPU is busy: in a worker, or before waiting for the last result.";
    }
}

static uint64_t by_statement(struct symbolizer *symbolizer, const struct charge *charge) {
    const struct trace *trace = charge_trace(symbolizer, charge);
    return frame_hash(trace->python ? trace->python : trace->site);
}

/* Pauses all over a library's code, among many launches, are the cost of those. */
static bool is_cost_of_launches(const struct analysed_run *run, const struct total *total) {
    uint64_t line = by_line(run->symbolizer, total->lead), launching_ns = 0;
    FOR_EACH (timeline, run->timelines->list)
        FOR_EACH (charge, timeline->idle.charges)
            if (charge->cause == IDLE_LAUNCH && by_line(run->symbolizer, charge) == line)
                launching_ns += charge->costs[COST_IDLE_NS];
    total_list statements =
        totals_of(run->symbolizer, total->charges, KEYS(by_statement), COST_IDLE_NS);
    return 2 * launching_ns > total->costs[COST_IDLE_NS] &&
           idle_share(run, statements.items[0]) < 0.1;
}

/* Returns whether it is a finding. */
static bool add_sampled(finding_list *findings, const struct analysed_run *run,
                        const struct total *total) {
    struct finding *finding = idle_share(run, total) >= 0.1 && !is_cost_of_launches(run, total)
                                  ? host_finding_of(&gpu_starved, run, total->charges)
                                  : NULL;
    if (!finding || finding->calls < MIN_GAPS)
        return false;
    describe(run, finding, total->charges);
    LIST_ADD(*findings, finding);
    return true;
}

/* The lines of a function that are each too small count together. */
static finding_list sampled_findings(const struct analysed_run *run) {
    finding_list findings = {0};
    charge_list rest = {0};
    total_list lines =
        totals_of(run->symbolizer, host_charges_of(run, selects), KEYS(by_line), COST_IDLE_NS);
    FOR_EACH (line, lines)
        if (!add_sampled(&findings, run, line))
            FOR_EACH (charge, line->charges)
                LIST_ADD(rest, charge);
    total_list functions = totals_of(run->symbolizer, rest, KEYS(by_function), COST_IDLE_NS);
    FOR_EACH (function, functions)
        add_sampled(&findings, run, function);
    return findings;
}

/* A loader leaves no trace in the stacks of calls, but the code that reads from one names it. */
static bool may_await_loader(const struct finding *finding) {
    const char *phase = finding->trace->phase;
    FOR_EACH (frame, finding->trace->frames) {
        const struct source *source =
            frame.origin == ORIGIN_USER ? source_of(&frame, finding->process) : NULL;
        for (size_t i = 0; source && frame.is_python && i < source->lines.count; i++)
            if (strstr(source->lines.items[i], "DataLoader("))
                return finding->primary->direction == TO_DEVICE;
    }
    return phase && strcmp(phase, "data") == 0;
}

static const char *unsampled_advice(const struct finding *finding) {
    if (finding->gap_start &&
        trace_line_hash(finding->gap_start) == trace_line_hash(finding->trace) &&
        !may_await_loader(finding))
        return "the time goes to host code beneath this line, or between its rounds. More "
               "work in each call makes it matter less.";
    return may_await_loader(finding)
               ? "if this waits for the DataLoader, make each sample cheaper, or fit its workers "
                 "and "
                 "their threads to the cores that are free. Or move the work to the device."
               : "do the host's work between these lines while the GPU is busy: prepare the next "
                 "input on another thread, or before waiting for the last result.";
}

/* The rest of such gaps is then a part of what the samples have found. */
static bool is_mostly_sampled(const struct analysed_run *run, const struct charge *charge) {
    const struct timeline *timeline = timelines_get(run->timelines, charge->site->process);
    const struct call *calls = timeline->schedule.process->calls.items;
    double ns = 0, sampled_ns = 0;
    process_take_turn(charge->site->process);
    for (size_t i = timeline->first_call; timeline->gaps.samples && i < timeline->end_call; i++) {
        uint32_t previous = timeline->schedule.placed[i].previous;
        if (calls[i].site != charge->site || previous == NO_CALL ||
            calls[previous].site != charge->from)
            continue;
        const struct gap_kind *kind = gap_before(&timeline->gaps, i);
        double gap_ns = (double)(calls[i].start_ns - call_end_ns(&calls[previous]));
        ns += gap_ns, sampled_ns += kind ? kind->own_share * gap_ns : 0;
    }
    return 2 * sampled_ns > ns;
}

/* Where no sample says what the host did, the finding is at the call that ends the gap. */
static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {.rule = &gpu_starved, .cost = cost_is_elsewhere};
    finding_list findings = sampled_findings(run);
    total_list lines = idle_lines_of(run, IDLE_HOST);
    FOR_EACH (line, lines) {
        if (is_mostly_sampled(run, line->lead))
            continue;
        const struct site *after = line->lead->site, *before = line->lead->from;
        /* What each thread does once is its start-up. */
        if (line->lead->costs[COST_STRETCHES] < MIN_GAPS || !site_calls_beyond_needed(after))
            continue;
        /* Many short pauses all over one line are the cost of its launches. */
        if (4 * line->lead->costs[COST_IDLE_NS] < line->costs[COST_IDLE_NS])
            continue;
        site_list sites = {0};
        LIST_ADD(sites, after);
        struct gain gain = gain_of(
            run, (struct fix){sites, idle_line_sites(line), EDIT_NO_LONG_GAP, .is_ideal = true});
        if (gain.share < NOTABLE_SHARE)
            continue;
        struct finding *finding = site_finding_of(&how, run, sites);
        finding_price(finding, NATURE_INTENDED, gain);
        finding->gap_start = before ? site_trace(run, before) : NULL;
        finding->headline =
            arena_format("the GPU waits while the host works its way to this %s", after->api->name);
        finding->advice = unsampled_advice(finding);
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule gpu_starved = {
    .name = "gpu-starved",
    .summary = "The GPU waits while the host is between two CUDA calls.",
    .why =
        "Loading, decoding or preparing the next input takes the host longer than the queued work "
        "takes the GPU, or starts only once that work is over.",
    .fires =
        "The host computes, sleeps or waits at one line, or in one function, at least three "
        "times, and leaves the GPU idle for a tenth of the steady state. Samples of the host name "
        "the line; "
        "without them, it is the call that ends a pause of 200 µs or more. A thread's start-up "
        "is not flagged, nor a wait for input on a socket. It needs GPU time. It depends on the "
        "machine, so it is a note to the "
        "gate, and no baseline holds it.",
    .fix = "Overlap the host's work with the GPU's, spread it over more processes, or move it to "
           "the device.",
    .caveat =
        "The saving is an upper bound, for a host that takes no time there. A server that sleeps "
        "between its requests looks the same.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_HOST,
    .is_note_when_cheap = true,
    .find = find,
};
