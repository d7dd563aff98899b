#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"

enum {
    OUT_OF_MEMORY = 2, /* in the runtime and in the driver */
    MIN_RETRIES = 3,
};

static bool is_about_memory(const struct site *site, enum api_class class) {
    return site->api->class == class && site->api->object == DEVICE_MEMORY;
}

struct retries {
    struct index seen;
    site_list failing, others;
    size_t count;
};

static void add_once(struct retries *retries, site_list *list, const struct site *site) {
    if (site && index_add(&retries->seen, hash_mix(0, (uintptr_t)site)))
        LIST_ADD(*list, site);
}

/* Where the thread frees memory and then gets what it had asked for, with no work in between: the
 * index of that allocation. Otherwise 0. */
static size_t retry_after(const struct process *process, size_t failure) {
    const struct call *calls = process->calls.items;
    bool has_freed = false;
    for (size_t i = failure + 1; i < process->calls.count; i++) {
        if (calls[i].thread != calls[failure].thread)
            continue;
        if (is_about_memory(calls[i].site, CLASS_CREATE))
            return has_freed && !(calls[i].flags & CALL_FAILED) ? i : 0;
        if (calls[i].flags & CALL_QUEUES_WORK)
            break;
        has_freed |= is_about_memory(calls[i].site, CLASS_DESTROY);
    }
    return 0;
}

/* What was freed to make room must be allocated again later, so its sites belong to the retry. */
static void add_retry(struct retries *retries, const struct call *failure,
                      const struct call *success) {
    retries->count++;
    add_once(retries, &retries->failing, failure->site);
    for (const struct call *call = failure + 1; call <= success; call++) {
        if (call->thread != failure->thread)
            continue;
        add_once(retries, &retries->others, call->site);
        if (is_about_memory(call->site, CLASS_DESTROY))
            add_once(retries, &retries->others, call->site->cause);
    }
}

static struct retries retries_of(const struct analysed_run *run, const struct process *process) {
    const struct timeline *timeline =
        run->ignores_time ? NULL : timelines_get(run->timelines, process);
    struct retries retries = {0};
    process_take_turn(process);
    for (size_t i = timeline ? timeline->first_call : 0; i < process->calls.count; i++) {
        const struct call *call = &process->calls.items[i];
        bool ran_out = call->flags & CALL_FAILED && is_about_memory(call->site, CLASS_CREATE) &&
                       call->site->first_error == OUT_OF_MEMORY;
        size_t success = ran_out ? retry_after(process, i) : 0;
        if (success)
            add_retry(&retries, call, &process->calls.items[success]);
    }
    return retries;
}

static const char *advice(const struct finding *finding) {
    return finding_framework(finding) == PYTORCH
               ? "the card is nearly full. Use smaller batches, or set "
                 "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True. Each stream has a cache of its "
                 "own, so allocate large tensors on one."
               : "the card is nearly full. Work in smaller pieces or keep less on the device, so "
                 "that the allocator can hold on to its memory.";
}

static void assess(const struct analysed_run *run, struct finding *finding) {
    uint64_t failures = 0, ns = finding->total_ns;
    FOR_EACH (site, finding->sites)
        failures += site->errors;
    FOR_EACH (site, finding->consequences)
        ns += site->total_ns;
    finding->total_ns = ns;
    struct fix fix = finding_fix(finding, EDIT_REMOVED, false);
    struct gain gain = gain_of(run, fix),
                on_host = {fix, .summed_ns = ns,
                           .share = (double)ns / (double)finding->process->wall_ns};
    finding_price(finding, NATURE_WASTE, gain.is_replayed ? gain : on_host);
    finding->headline =
        arena_format("%s ran out of memory %s", finding->api->name, text_amount(failures, "time"));
    finding->evidence =
        "the allocator then freed its cache and tried again, and had to fill the cache anew";
    finding->advice = advice(finding);
}

/* The full card is the one cause, wherever the allocations fail. */
static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {.rule = &allocation_retry};
    site_list failing = {0}, others = {0};
    FOR_EACH (process, run->run->processes) {
        struct retries retries = retries_of(run, process);
        if (retries.count < MIN_RETRIES)
            continue;
        FOR_EACH (site, retries.failing)
            LIST_ADD(failing, site);
        FOR_EACH (site, retries.others)
            LIST_ADD(others, site);
    }
    finding_list findings = {0};
    if (!failing.count)
        return findings;
    struct finding *finding = site_finding_of(&how, run, failing);
    finding->consequences = others;
    if (!run->ignores_time)
        assess(run, finding);
    LIST_ADD(findings, finding);
    return findings;
}

const struct rule allocation_retry = {
    .name = "allocation-retry",
    .summary = "An allocation fails, and the allocator frees its cache and tries again.",
    .why =
        "On a nearly full card, a caching allocator makes room by giving all its free blocks back. "
        "That waits for the device, and the next steps must allocate the blocks again. The program "
        "sees no error, only steps that are several times slower.",
    .fires =
        "At least three times, a thread runs out of device memory, frees some and then succeeds, "
        "with no work in between. With GPU time, only the steady state counts.",
    .fix = "Lower the peak: use smaller batches, keep less on the device, or let the allocator's "
           "segments grow.",
    .caveat = "Smaller batches may use the GPU less well.",
    .blame = BLAME_USER,
    .find = find,
};
