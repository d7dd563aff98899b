#include "common/files.h"
#include "engine/host_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"

static bool selects(const struct analysed_run *run, const struct site *site) {
    (void)run;
    return site->host->state == HOST_GIL && site->host->waiter;
}

/* A thread is known by the outermost function of the user's that it runs. */
static uint64_t by_thread(struct symbolizer *symbolizer, const struct charge *charge) {
    uint64_t key = 0;
    FOR_EACH (frame, charge_trace(symbolizer, charge)->frames)
        if (frame.origin == ORIGIN_USER && frame.function)
            key = hash_text(0, frame.function);
    return key;
}

static finding_list find(const struct analysed_run *run) {
    finding_list findings = {0};
    total_list threads =
        totals_of(run->symbolizer, host_charges_of(run, selects), KEYS(by_thread), COST_IDLE_NS);
    FOR_EACH (thread, threads) {
        struct finding *finding = host_finding_of(&gil_contention, run, thread->charges);
        if (!finding)
            continue;
        const struct frame *waiter =
            trace_location(trace_of(run->symbolizer, finding->primary->host->waiter));
        finding->headline = "the GPU waits while another thread holds the GIL at this line";
        finding->evidence = arena_format(
            "the thread that launches must win the GIL back after each call that lets it go%s",
            waiter->file ? arena_format(", as at %s:%u",
                                        text_printable(path_basename(waiter->file)), waiter->line)
                         : "");
        finding->advice =
            "move this work to another process, or into library calls that release the "
            "GIL. sys.setswitchinterval(1e-4) shortens each wait for plain Python code.";
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule gil_contention = {
    .name = "gil-contention",
    .summary = "The GPU waits while the thread that launches waits for the GIL.",
    .why =
        "Frameworks release the GIL around each operation. A thread that computes in Python then "
        "keeps it for 5 ms at a time, which is far longer than most kernels take.",
    .fires =
        "Samples of the host find the thread waiting for the GIL for 2% of the steady state "
        "while the GPU is idle. The line is that of the thread which held it. It depends on the "
        "machine, so it is a note to the gate.",
    .fix = "Move the other thread's work to a process, or into calls that release the GIL.",
    .caveat = "The saving is an upper bound. The launching thread may next wait for that work.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_HOST,
    .is_note_when_cheap = true,
    .find = find,
};
