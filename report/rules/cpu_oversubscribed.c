#include "engine/crowding.h"
#include "engine/host_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"

static bool selects(const struct analysed_run *run, const struct site *site) {
    enum host_state state = site->host->state;
    if (state != HOST_CHILD && state != HOST_LOCK)
        return state == HOST_RUNNABLE;
    struct crowding crowding = crowding_of(run, site->process);
    return crowd_lacks_cores(state == HOST_CHILD ? crowding.workers : crowding.own);
}

static void describe(struct finding *finding, struct crowding crowding) {
    struct crowd_state own = crowding.own, workers = crowding.workers;
    finding->headline = "the GPU waits because the host has more busy threads than cores";
    if (crowd_lacks_cores(workers) && own.threads + workers.threads > crowding.cores) {
        finding->evidence = crowding_of_workers_text(crowding);
        finding->advice =
            workers.threads > 1.5 * workers.processes
                ? "give each worker one thread, with OMP_NUM_THREADS=1, torch.set_num_threads(1) "
                  "or "
                  "cv2.setNumThreads(0). More workers would make it worse."
                : "use no more workers than there are free cores, and make their work cheaper or "
                  "move it to the device. More workers would make it worse.";
    } else if (crowding.cores && own.threads > crowding.cores + 0.5) {
        finding->evidence = arena_format("the process had %.0f busy threads on %s", own.threads,
                                         text_amount(crowding.cores, "core"));
        finding->advice =
            "fit its thread pools to the cores, with OMP_NUM_THREADS or the like, and "
            "leave one core for the thread that launches.";
    } else {
        finding->evidence = crowding.cores ? "the program's own threads would fit its cores, so "
                                             "others take them, or a quota holds it back"
                                           : NULL;
        finding->advice = "give the job cores of its own, or a larger quota, and check how its "
                          "threads are bound to cores.";
    }
}

static finding_list find(const struct analysed_run *run) {
    finding_list findings = {0};
    struct finding *finding =
        host_finding_of(&cpu_oversubscribed, run, host_charges_of(run, selects));
    if (finding && finding->gain.share >= 0.05) {
        describe(finding, crowding_of(run, finding->process));
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule cpu_oversubscribed = {
    .name = "cpu-oversubscribed",
    .summary = "The GPU waits because the host has more busy threads than cores.",
    .why =
        "Each of a loader's workers may start a thread for every core. The threads then wait for "
        "each other, and hold up the one that launches.",
    .fires =
        "For 5% of the steady state, the GPU is idle while the thread that launches waits for a "
        "core, or for workers or threads that do. It depends on the machine, so it is a note to "
        "the gate.",
    .fix = "Give each worker one thread, and use no more workers than there are free cores.",
    .caveat = "The saving is an upper bound, for no wait at all.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_HOST,
    .is_note_when_cheap = true,
    .find = find,
};
