#include "costs/keys.h"
#include "engine/host_finding.h"
#include "engine/wording.h"
#include "frames/source.h"
#include "rules/rules.h"

static bool is_in_file_call(const struct site *site) {
    return site->host->state == HOST_IO && !site->host->awaits_input;
}

static bool selects(const struct analysed_run *run, const struct site *site) {
    (void)run;
    return is_in_file_call(site) || site->host->state == HOST_RUNNING;
}

/* Between the user's line and the system. */
static bool has_frame(const struct trace *trace, const char *const parts[]) {
    FOR_EACH (frame, trace->frames) {
        if (frame.origin == ORIGIN_USER)
            break;
        if (contains_any(frame.is_python ? frame.file : frame.module, parts) ||
            (frame.function && contains_any(frame.function, parts)))
            return true;
    }
    return false;
}

static const char *const savers[] = {
    "/torch/serialization.py", "safetensors", "npyio", "h5py", "/logging/", NULL};

/* What a line computes on its way to the file goes wherever the file does. */
static bool is_about_files(struct symbolizer *symbolizer, const struct total *line) {
    enum { NOTABLE_DIVISOR = 5 };
    static const char *const calls[] = {"pickle.dump(", "pickle.load(", "json.dump(", "json.load(",
                                        NULL};
    const char *code =
        source_line(trace_location(total_trace(symbolizer, line)), line->lead->site->process);
    if (code && contains_any(code, calls))
        return true;
    uint64_t ns = 0;
    FOR_EACH (charge, line->charges)
        if (is_in_file_call(charge->site) || has_frame(charge_trace(symbolizer, charge), savers))
            ns += charge->costs[COST_IDLE_NS];
    return ns && NOTABLE_DIVISOR * ns >= line->costs[COST_IDLE_NS];
}

static const char *advice(const struct analysed_run *run, const struct finding *finding) {
    size_t reads = 0, writes = 0;
    FOR_EACH (site, finding->sites) {
        const struct trace *trace = site_trace(run, site);
        reads += has_frame(trace, (const char *[]){"read", "load", NULL});
        writes +=
            has_frame(trace, (const char *[]){"write", "save", "sync", "flush", "dump", NULL});
    }
    return reads > writes
               ? "read ahead on another thread or in a loader's workers, or keep the data "
                 "in memory or on a faster disk."
           : writes ? "hand a copy of the data to another thread, which writes it while the "
                      "steps go on, or write less often. Wait for that thread before the end."
                    : "use the file from another thread while the steps go on, or less often.";
}

static finding_list find(const struct analysed_run *run) {
    charge_list charges = {0};
    total_list lines =
        totals_of(run->symbolizer, host_charges_of(run, selects), KEYS(by_line), COST_IDLE_NS);
    FOR_EACH (line, lines)
        if (is_about_files(run->symbolizer, line))
            FOR_EACH (charge, line->charges)
                LIST_ADD(charges, charge);
    finding_list findings = {0};
    total_list functions = totals_of(run->symbolizer, charges, KEYS(by_function), COST_IDLE_NS);
    FOR_EACH (function, functions) {
        struct finding *finding = host_finding_of(&blocking_io, run, function->charges);
        if (!finding)
            continue;
        finding->headline = "the GPU waits while the host reads or writes a file";
        finding->evidence = host_finding_evidence(run, function->charges);
        finding->advice = advice(run, finding);
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule blocking_io = {
    .name = "blocking-io",
    .summary = "The GPU waits while the thread that launches reads or writes a file.",
    .why = "A checkpoint, a log or a read holds up the step, perhaps only every tenth one.",
    .fires =
        "At least twice, and for 2% of the steady state, the GPU is idle during lines that use "
        "files, with what those compute on the way. Waiting for input on a socket or a pipe is "
        "not flagged. It depends on the machine, so it is a note to the gate.",
    .fix = "Read ahead, or write from a copy, on another thread.",
    .caveat = "The saving is an upper bound. A write that is still under way is lost in a crash.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_HOST,
    .is_note_when_cheap = true,
    .find = find,
};
