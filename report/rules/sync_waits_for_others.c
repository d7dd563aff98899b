#include "base/amounts.h"
#include "common/files.h"
#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "rules/rules.h"

enum { LEAST_WAITS = 3 };

struct lane {
    bool awaits_itself; /* Its thread waits for its own work, and so does not work for another. */
    uint64_t done_ns;
    const struct call *latest;
};

/* What one site's waits took beyond their thread's own work. */
struct excess {
    uint64_t ns, waits;
    const struct site *other;
};

static bool waits_for_device(const struct site *site) {
    return site->api->class == CLASS_SYNC && site->api->waits == WAITS_FOR_DEVICE;
}

static void note_wait(struct index *excesses, const struct lane lanes[], size_t count,
                      const struct call *wait) {
    uint64_t needed_ns = wait->start_ns;
    const struct lane *last = NULL;
    for (const struct lane *lane = lanes; lane < lanes + count; lane++) {
        if (!lane->latest || call_device(lane->latest) != call_device(wait))
            continue;
        const struct call *own = lanes[wait->thread].latest;
        if (lane == &lanes[wait->thread] || !lane->awaits_itself ||
            (own && own->stream == lane->latest->stream))
            raise_to(&needed_ns, lane->done_ns);
        else if (!last || lane->done_ns > last->done_ns)
            last = lane;
    }
    uint64_t ns = less(call_end_ns(wait), needed_ns + WAKE_NS);
    if (!last || last->done_ns <= needed_ns || ns < MOST_WAIT_OVERHEAD_NS ||
        !lanes[wait->thread].latest)
        return;
    uint64_t key = hash_mix(0, (uintptr_t)wait->site);
    struct excess *excess = index_get(excesses, key);
    excess = excess ? excess : index_put(excesses, key, NEW(struct excess));
    *excess = (struct excess){excess->ns + ns, excess->waits + 1, last->latest->site};
}

static struct index excesses_of(const struct timeline *timeline) {
    const struct schedule *schedule = &timeline->schedule;
    struct index excesses = {0};
    struct lane *lanes = NEW_ARRAY(struct lane, schedule->thread_count);
    process_take_turn(schedule->process);
    for (size_t i = 0; i < timeline->end_call; i++) {
        const struct call *call = &schedule->process->calls.items[i];
        struct lane *lane = &lanes[call->thread];
        if (call_occupies_gpu(call))
            raise_to(&lane->done_ns, schedule->placed[i].gpu.end_ns), lane->latest = call;
        lane->awaits_itself |= call_waits(call) && !site_is_in_backward_pass(call->site);
        if (i >= timeline->first_call && waits_for_device(call->site))
            note_wait(&excesses, lanes, schedule->thread_count, call);
    }
    return excesses;
}

static const char *advice(const struct finding *finding) {
    switch (finding_framework(finding)) {
    case PYTORCH:
        return "wait with torch.cuda.current_stream().synchronize(), unless this needs the other "
               "thread's results.";
    case CUPY:
        return "wait with cupy.cuda.get_current_stream().synchronize(), unless this needs the "
               "other "
               "thread's results.";
    default:
        return "wait with cudaStreamSynchronize() for this thread's own stream, unless it needs "
               "the "
               "other thread's results.";
    }
}

/* The replay cannot know how threads depend on each other, so the gain is the time in the waits. */
static struct finding *finding_of(const struct analysed_run *run, const struct timeline *timeline,
                                  site_list sites, struct excess excess) {
    static const struct site_rule how = {.rule = &sync_waits_for_others, .cost = cost_is_elsewhere};
    struct finding *finding = site_finding_of(&how, run, sites);
    uint64_t in_window = 0;
    FOR_EACH (site, sites)
        in_window += timeline_site_use(timeline, site).calls_in_window;
    uint64_t ns = (uint64_t)((double)excess.ns * (double)finding->calls / (double)in_window);
    finding_price(finding, NATURE_INTENDED,
                  (struct gain){.is_of_steps = true,
                                .is_a_limit = true,
                                .summed_ns = ns,
                                .saving_ns = timeline->schedule.seems_shared ? 0 : ns,
                                .share = (double)excess.ns / (double)timeline_window_ns(timeline)});
    const struct frame *other = trace_location(site_trace(run, excess.other));
    finding->headline =
        arena_format("%s, and also waited for another thread's work", wording_ran(finding));
    finding->evidence = arena_format(
        "%s went on after this thread's own work had ended%s", text_amount(excess.waits, "wait"),
        other->line ? arena_format(", for that from %s:%u",
                                   text_printable(path_basename(other->file)), other->line)
                    : "");
    finding->advice = advice(finding);
    return finding;
}

static finding_list find(const struct analysed_run *run) {
    site_list waits = {0};
    FOR_EACH (site, run->sites)
        if (!run->ignores_time && waits_for_device(site) &&
            timelines_get(run->timelines, site->process))
            LIST_ADD(waits, site);
    finding_list findings = {0};
    site_groups processes = sites_by_process(waits);
    FOR_EACH (own, processes) {
        const struct timeline *timeline = timelines_get(run->timelines, own->items[0]->process);
        if (timeline->schedule.thread_count < 2)
            continue;
        struct index excesses = excesses_of(timeline);
        site_groups lines = sites_by_line(run, *own);
        FOR_EACH (sites, lines) {
            struct excess all = {0};
            FOR_EACH (site, *sites) {
                const struct excess *one = index_get(&excesses, hash_mix(0, (uintptr_t)site));
                all = one ? (struct excess){all.ns + one->ns, all.waits + one->waits, one->other}
                          : all;
            }
            if (all.waits >= LEAST_WAITS && 10 * all.ns >= timeline_window_ns(timeline))
                LIST_ADD(findings, finding_of(run, timeline, *sites, all));
        }
    }
    return findings;
}

const struct rule sync_waits_for_others = {
    .name = "sync-waits-for-others",
    .summary = "A wait for the whole device also waits for another thread's unrelated work.",
    .why = "cudaDeviceSynchronize returns only when all streams are done. A thread with short work "
           "then keeps pace with another's long kernels.",
    .fires =
        "For a tenth of the steady state, such waits go on after the thread's own work has "
        "ended, for that of a thread which has another stream and waits for its work itself. It "
        "needs GPU time. It depends on the machine, so it is a note to the gate.",
    .fix = "Wait for the thread's own stream, or for an event.",
    .caveat = "The wait may be what makes the other thread's results safe to use. The saving is an "
              "upper bound.",
    .blame = BLAME_USER,
    .is_note_when_cheap = true,
    .find = find,
};
