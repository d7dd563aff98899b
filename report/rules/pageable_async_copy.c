#include "engine/site_cost.h"
#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "engine/wording.h"
#include "rules/rules.h"

enum {
    BULK_BYTES = 1 << 20,
    SLOW_BYTES_PER_NS = 15, /* Pinned memory gives 25 on PCIe 4.0, and twice that on 5.0. */
};

static bool is_pageable(const struct site *site) {
    return site_is_copy(site) && 2 * site->pageable > site->sampled;
}

static bool selects(const struct site *site) {
    /* The driver stages a small copy to the device and returns at once. */
    bool blocks = site->amount_max >= SMALL_COPY_BYTES ||
                  (site->direction == TO_HOST && !site_is_awaited(site));
    return site->api->class == CLASS_ASYNC_COPY && is_pageable(site) && blocks;
}

/* Frameworks mostly spell a blocking copy as an asynchronous one and a sync. */
static bool is_frameworks_blocking_copy(const struct analysed_run *run, const struct site *site) {
    return (site_is_awaited(site) || site->api->class == CLASS_COPY) &&
           site_is_in_dependency(run, site);
}

static bool is_exempt(const struct analysed_run *run, const struct site *site) {
    return is_frameworks_blocking_copy(run, site) ||
           (!run->ignores_time && trace_enclosing_library(site_trace(run, site)));
}

static bool is_blocking_copy(const struct analysed_run *run, const struct site *site) {
    return site->api->class == CLASS_COPY || is_frameworks_blocking_copy(run, site);
}

static bool is_bulk(const struct site *site) {
    return is_pageable(site) && site->amount_max >= BULK_BYTES;
}

static bool has_kernels_in_window(const struct timeline *timeline) {
    process_take_turn(timeline->schedule.process);
    for (size_t i = timeline->first_call; i < timeline->end_call; i++) {
        enum api_class class = timeline->schedule.process->calls.items[i].site->api->class;
        if (class == CLASS_LAUNCH || class == CLASS_GRAPH_LAUNCH)
            return true;
    }
    return false;
}

/* Loading weights copies much, but only once. So a statement counts, with its warm-up, only if it
 * copies slowly in several steps that also launch kernels. */
static site_list slow_in_steps(const struct analysed_run *run) {
    site_list bulk = {0}, sites = {0};
    struct index statements = {0};
    FOR_EACH (site, run->sites) {
        if (!is_bulk(site) || !is_blocking_copy(run, site))
            continue;
        LIST_ADD(bulk, site);
        const struct timeline *timeline = timelines_get(run->timelines, site->process);
        if (run->ignores_time || (timeline && timeline_site_use(timeline, site).step_count > 1 &&
                                  site->amount_sum / SLOW_BYTES_PER_NS <= site->total_ns &&
                                  has_kernels_in_window(timeline)))
            index_add(&statements, site_statement_hash(run, site));
    }
    FOR_EACH (site, bulk)
        if (index_get(&statements, site_statement_hash(run, site)))
            LIST_ADD(sites, site);
    return sites;
}

/* A blocking copy also waits for the work before it. Time that its bytes cannot explain is that. */
static struct cost cost(const struct site *site, uint64_t typical_ns) {
    enum { SLOWEST_BYTES_PER_US = 4000, CALL_NS = 20 * 1000 };
    uint64_t steady_ns = site_steady_ns(site, typical_ns);
    uint64_t copying_ns = site->calls * CALL_NS + site->amount_sum / SLOWEST_BYTES_PER_US * 1000;
    bool waited = site->behind_work && steady_ns > copying_ns;
    return (struct cost){.ns = waited ? copying_ns : steady_ns, .hides_waiting = waited};
}

static const char *advice(const struct finding *finding) {
    switch (finding_framework(finding)) {
    case PYTORCH:
        return finding->primary->direction == TO_HOST
                   ? "copy_() into a tensor that was made once with pin_memory=True. With "
                     "non_blocking=True, synchronise before reading it."
                   : "pin the source, with pin_memory=True in the DataLoader or "
                     "Tensor.pin_memory(), and pass non_blocking=True. Do not change it until the "
                     "copy has ended.";
    case CUPY:
        return "keep the host's data in an array from cupyx.empty_pinned(), made once. Leave it "
               "alone until the copy has ended.";
    case NUMBA:
        return "keep the host's data in a cuda.pinned_array(), made once. Leave it alone until the "
               "copy has ended.";
    default:
        if (finding->api->class == CLASS_COPY)
            return "use a buffer from cudaMallocHost(), allocated once, or pin this one once with "
                   "cudaHostRegister().";
        return "use a buffer from cudaMallocHost(), allocated once. The copy is then truly "
               "asynchronous: leave the buffer alone until it has ended.";
    }
}

static void describe(struct finding *finding) {
    finding->headline = arena_format("%s on pageable memory, each time for %s",
                                     wording_ran(finding), wording_sizes(finding));
    uint64_t sampled = 0, pageable = 0;
    FOR_EACH (site, finding->sites)
        sampled += site->sampled, pageable += site->pageable;
    finding->evidence = arena_format(
        "the memory was not pinned in %s of the %s examined, and the median call took %s to return",
        text_count(pageable), text_amount(sampled, "call"), text_duration(finding->median_ns));
    finding->advice = wording_for_owner(finding, advice(finding));
}

enum { PINNING = EDIT_PINNED | EDIT_NO_WAIT | EDIT_NO_HOST_TIME };

/* These are ordinary code for as long as they are cheap. */
static void add_blocking_copies(const struct analysed_run *run, finding_list *findings) {
    static const struct site_rule how = {
        .rule = &pageable_async_copy,
        .selects = is_bulk,
        .repeats_across_stacks = true,
        .cost = cost,
    };
    struct analysed_run part = narrowed(run, slow_in_steps(run));
    finding_list candidates = site_rule_apply(&how, &part);
    FOR_EACH (finding, candidates) {
        if (!run->ignores_time) {
            /* What is read back is needed, so the host still waits for it. */
            bool reads_back = finding->primary->direction == TO_HOST;
            struct gain gain = gain_of(
                run, finding_fix(finding, reads_back ? PINNING & ~EDIT_NO_WAIT : PINNING, true));
            if (gain.share < NOTABLE_SHARE)
                continue;
            finding_price(finding, NATURE_ORDINARY, gain);
        }
        LIST_ADD(*findings, finding);
    }
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &pageable_async_copy,
        .selects = selects,
        .repeats_across_stacks = true,
        .is_exempt = is_exempt,
        .cost = cost,
        .edit = PINNING,
        .is_gain_a_limit = true,
    };
    finding_list findings = site_rule_apply(&how, run);
    add_blocking_copies(run, &findings);
    FOR_EACH (finding, findings)
        describe(finding);
    return findings;
}

const struct rule pageable_async_copy = {
    .name = "pageable-async-copy",
    .summary = "A copy uses pageable memory, and so is slow and blocks.",
    .why =
        "The GPU can only reach pinned memory. For any other, the driver copies through a buffer "
        "of its own while the caller waits, and nothing overlaps.",
    .fires =
        "cudaMemcpyAsync repeats on pageable memory. A blocking copy, such as cudaMemcpy, is "
        "flagged where it moves 1 MiB or more in several steps that run kernels, at under 15 GB/s, "
        "and pinning gains 2% in the replay; from 5% it is an error. The saving is an upper "
        "bound, for the full speed of the device's bus.",
    .fix = "Copy from or to a pinned buffer that is allocated once.",
    .caveat = "The buffer must be left alone until the copy has ended. Pinned memory cannot be "
              "swapped out.",
    .blame = BLAME_USER,
    .find = find,
};
