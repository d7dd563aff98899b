#include "common/files.h"
#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "engine/site_stats.h"
#include "engine/suppressions.h"
#include "engine/wording.h"
#include "rules/rules.h"

enum { LEAST_TRIPS = 3, MOST_SIZE_RATIO = 16 };

/* All trips that begin at one line. */
struct trips {
    site_list downloads, others; /* The second are the calls up to and with the uploads. */
    const struct site *upload;
    uint64_t count;
    struct index listed;
};

struct search {
    const struct analysed_run *run;
    LIST(struct trips *) all;
    struct index by_line, unclaimed;
};

static bool is_kernel(const struct call *call) {
    return call->site->api->class == CLASS_LAUNCH || call->site->api->class == CLASS_GRAPH_LAUNCH;
}

static bool moves_bulk(const struct call *call, enum api_direction direction) {
    return site_is_copy(call->site) && call->site->direction == direction &&
           call->subject >= SMALL_COPY_BYTES;
}

static bool comes_later_in_source(const struct trace *first, const struct trace *second) {
    size_t i = first->frames.count, k = second->frames.count;
    while (i && k &&
           frame_hash(&first->frames.items[i - 1]) == frame_hash(&second->frames.items[k - 1]))
        i--, k--;
    return !i || !k || first->frames.items[i - 1].line <= second->frames.items[k - 1].line;
}

/* One step's result and the next one's input look like a trip in the ring, but not in the source.
 */
static bool are_in_source_order(const struct analysed_run *run, const struct call *const calls[]) {
    for (; calls[1]; calls++)
        if (!comes_later_in_source(site_trace(run, calls[0]->site),
                                   site_trace(run, calls[1]->site)))
            return false;
    return true;
}

static void add_trip(struct search *search, const struct call *download,
                     const struct call *upload) {
    const struct analysed_run *run = search->run;
    if (!index_get(&search->unclaimed, hash_mix(0, (uintptr_t)download->site)) ||
        upload->subject / MOST_SIZE_RATIO > download->subject ||
        download->subject / MOST_SIZE_RATIO > upload->subject)
        return;
    uint64_t key = site_line_hash(run, download->site);
    struct trips *trips = index_get(&search->by_line, key);
    if (!trips)
        LIST_ADD(search->all, trips = index_put(&search->by_line, key, NEW(struct trips)));
    trips->count++;
    trips->upload = upload->site;
    for (const struct call *call = download; call <= upload; call++)
        if (call->thread == download->thread &&
            index_add(&trips->listed, hash_mix(0, (uintptr_t)call->site)))
            LIST_ADD(*(moves_bulk(call, TO_HOST) ? &trips->downloads : &trips->others), call->site);
}

/* A trip has a kernel before it and after it, and none within. */
static void search_window(struct search *search, const struct timeline *timeline) {
    const struct call *calls = timeline->schedule.process->calls.items;
    const struct call *kernel = NULL, *download = NULL, *upload = NULL;
    bool has_waited = false;
    process_take_turn(timeline->schedule.process);
    for (const struct call *call = calls + timeline->first_call; call < calls + timeline->end_call;
         call++) {
        if (is_kernel(call)) {
            if (upload &&
                are_in_source_order(search->run,
                                    (const struct call *[]){kernel, download, upload, call, NULL}))
                add_trip(search, download, upload);
            download = upload = NULL, kernel = call, has_waited = false;
        }
        if (kernel && !download && moves_bulk(call, TO_HOST))
            download = call;
        if (!download || call->thread != download->thread)
            continue;
        upload = has_waited && moves_bulk(call, TO_DEVICE) ? call : upload;
        has_waited |= call_waits(call) != 0;
    }
}

/* Whether the copies are an error by themselves, whose place this then takes. */
static bool has_faulty_copies(const struct analysed_run *run, site_list sites) {
    struct analysed_run part = narrowed(run, sites);
    finding_list findings = pageable_async_copy.find(&part);
    FOR_EACH (finding, findings)
        if (finding->severity > SEVERITY_NOTE &&
            !suppressions_match_site(run, &pageable_async_copy, finding->primary, NULL))
            return true;
    return false;
}

/* The sampled sites of the gaps within the trips. */
static site_list work_on_host(const struct timeline *timeline, const struct trips *trips) {
    site_list sites = {0};
    struct index listed = {0};
    const struct call *calls = timeline->schedule.process->calls.items;
    for (size_t i = timeline->first_call + 1; i < timeline->end_call; i++) {
        const struct gap_kind *kind = gap_before(&timeline->gaps, i);
        if (kind && calls[i].site == trips->upload &&
            index_add(&listed, hash_mix(0, (uintptr_t)kind)))
            FOR_EACH (part, kind->whole)
                if (!part.is_launching && index_add(&listed, hash_mix(0, (uintptr_t)part.site)))
                    LIST_ADD(sites, part.site);
    }
    return sites;
}

static struct finding *finding_of(const struct analysed_run *run, const struct trips *trips) {
    static const struct site_rule how = {.rule = &cpu_round_trip, .cost = cost_is_elsewhere};
    struct finding *finding = site_finding_of(&how, run, trips->downloads);
    finding->consequences = work_on_host(timelines_get(run->timelines, finding->process), trips);
    site_list copies = {0};
    FOR_EACH (site, trips->downloads)
        LIST_ADD(copies, site);
    FOR_EACH (site, trips->others) {
        LIST_ADD(copies, site);
        LIST_ADD(finding->consequences, site);
        FOR_EACH (next, site->follow_ups)
            LIST_ADD(finding->consequences, next);
    }
    finding_price(finding, has_faulty_copies(run, copies) ? NATURE_ORDINARY : NATURE_INTENDED,
                  gain_of(run, finding_fix(finding, EDIT_REMOVED | EDIT_NO_LONG_GAP, true)));
    const struct frame *back = trace_location(site_trace(run, trips->upload));
    finding->headline = arena_format("%s goes to the host and back in the middle of a step",
                                     wording_sizes(finding));
    finding->evidence = arena_format(
        "no kernel is launched until it returns%s",
        back->line
            ? arena_format(" at %s:%u", text_printable(path_basename(back->file)), back->line)
            : "");
    finding->advice = finding_framework(finding) == NO_FRAMEWORK
                          ? "do that work in a kernel, so that the data stays on the device."
                          : "do that work with the framework's own operations on the device, and "
                            "drop both copies. Its rounding may differ.";
    return finding;
}

static finding_list find(const struct analysed_run *run) {
    struct search search = {.run = run};
    FOR_EACH (site, run->sites)
        if (!run->ignores_time && site_is_copy(site) && site->direction == TO_HOST &&
            site->amount_max >= SMALL_COPY_BYTES)
            index_add(&search.unclaimed, hash_mix(0, (uintptr_t)site));
    FOR_EACH (timeline, run->timelines->list)
        if (search.unclaimed.map.count && steps_in_window(&timeline->steps))
            search_window(&search, timeline);
    finding_list findings = {0};
    FOR_EACH (trips, search.all) {
        struct finding *finding = trips->count >= LEAST_TRIPS ? finding_of(run, trips) : NULL;
        if (finding && gain_is_costly(NATURE_ORDINARY, finding->gain))
            LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule cpu_round_trip = {
    .name = "cpu-round-trip",
    .summary = "Data goes to the host, is worked on, and comes back, in the middle of a step.",
    .why =
        "One operation that runs on the CPU drains the GPU's queue, and costs two copies besides "
        "its own time.",
    .fires = "At least three times, a download of 64 KiB or more is followed by an upload of a "
             "like size, with kernels before and after and none between, and the replay gains 5% "
             "without them. It is an error if the copies alone would be one, and otherwise a note. "
             "It needs GPU time, and no baseline holds it.",
    .fix = "Do the work on the device.",
    .caveat = "The saving is an upper bound, since the work takes time on the device too.",
    .blame = BLAME_USER,
    .is_note_when_cheap = true,
    .find = find,
};
