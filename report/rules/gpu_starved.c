#include "engine/idle_lines.h"
#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "frames/source.h"
#include "rules/rules.h"

enum { MIN_GAPS = 3 };

/* A loader leaves no trace in the stacks, but the code that reads from one names it. */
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

static const char *advice(const struct finding *finding) {
    if (finding->gap_start &&
        trace_line_hash(finding->gap_start) == trace_line_hash(finding->trace) &&
        !may_await_loader(finding))
        return "the time goes to host code beneath this line, or between its rounds. A CPU "
               "profiler shows which; more work in each call makes it matter less.";
    return may_await_loader(finding)
               ? "if this waits for the DataLoader, make each sample cheaper, or fit its workers "
                 "and "
                 "their threads to the cores that are free. Or move the work to the device."
               : "do the host's work between these lines while the GPU is busy: prepare the next "
                 "input on another thread, or before waiting for the last result.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {.rule = &gpu_starved, .cost = cost_is_elsewhere};
    finding_list findings = {0};
    total_list lines = idle_lines_of(run, IDLE_HOST);
    FOR_EACH (line, lines) {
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
        finding->advice = advice(finding);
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
        "At least three pauses of 200 µs or more before one line leave the GPU idle for a tenth of "
        "the steady state. A thread's start-up is not flagged. It needs GPU time. It depends on "
        "the machine, so it is a note to the gate, and no baseline holds it.",
    .fix = "Overlap the host's work with the GPU's, spread it over more processes, or move it to "
           "the device.",
    .caveat =
        "The saving is an upper bound, for a host that takes no time there. A server that waits "
        "for requests looks the same.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_HOST,
    .is_note_when_cheap = true,
    .find = find,
};
