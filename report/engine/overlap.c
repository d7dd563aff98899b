#include "engine/overlap.h"

#include "base/text.h"
#include "engine/gain.h"

/* A wait and the host's work after it each keep the other from overlapping. The work is the
 * likelier to be meant for change, so it wins a near tie. */
static double claim(const struct finding *finding) {
    return finding->gain.share * (finding_is_sampled(finding) ? 1.5 : 1);
}

static int gravest_first(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    return a->severity != b->severity ? ORDER(b->severity, a->severity) : ORDER(claim(b), claim(a));
}

static void append(site_list *sites, site_list more) {
    FOR_EACH (site, more)
        LIST_ADD(*sites, site);
}

static struct finding *merged(finding_list parts) {
    LIST_SORT(parts, gravest_first);
    struct finding *whole = memcpy(NEW(struct finding), parts.items[0], sizeof *whole);
    struct gain gain = {.fix.edit = whole->gain.fix.edit, .is_replayed = whole->gain.is_replayed};
    struct index processes = {0};
    whole->sites = whole->consequences = whole->suppressed_sites = (site_list){0};
    whole->processes = (process_list){0};
    memset(&whole->callers, 0, sizeof whole->callers);
    whole->calls = whole->total_ns = whole->start_up_ns = 0;
    FOR_EACH (part, parts) {
        append(&whole->sites, part->sites);
        append(&whole->consequences, part->consequences);
        append(&whole->suppressed_sites, part->suppressed_sites);
        FOR_EACH (process, part->processes)
            if (index_add(&processes, hash_mix(0, (uintptr_t)process)))
                LIST_ADD(whole->processes, process);
        LIST_ADD(whole->callers,
                 (struct caller){finding_location(part), part->calls, part->total_ns});
        whole->calls += part->calls;
        whole->total_ns += part->total_ns;
        whole->start_up_ns += part->start_up_ns;
        whole->nature = part->nature > whole->nature ? part->nature : whole->nature;
        gain.summed_ns += part->gain.summed_ns;
        gain.saving_ns += part->gain.saving_ns;
        gain.share = gain.share + part->gain.share < 1 ? gain.share + part->gain.share : 1;
        gain.is_a_limit |= part->gain.is_a_limit;
    }
    gain.fix = finding_fix(whole, gain.fix.edit, gain.is_a_limit);
    whole->headline = arena_format("%s; %s do the same", whole->headline,
                                   text_amount(parts.count - 1, "more line"));
    whole->evidence = whole->gain.is_a_part ? "the gain comes only once all these lines are fixed"
                                            : whole->evidence;
    finding_price(whole, whole->nature, gain);
    return whole;
}

finding_list findings_merged(finding_list findings) {
    enum { MANY_LINES = 4 };
    LIST(finding_list *) causes = {0};
    struct index by_cause = {0};
    FOR_EACH (finding, findings) {
        const struct frame *site = finding->trace->site;
        bool is_foreign = site->origin != ORIGIN_USER && finding->sites.count &&
                          !finding->rule->idle_causes && !finding->work_ns;
        uint64_t key = hash_mix((uintptr_t)finding->rule, finding->gain.is_a_part ? 0
                                                          : is_foreign            ? frame_hash(site)
                                                                       : (uintptr_t)finding);
        finding_list *parts = index_get(&by_cause, key);
        if (!parts)
            LIST_ADD(causes, parts = index_put(&by_cause, key, NEW(finding_list)));
        LIST_ADD(*parts, finding);
    }
    finding_list all = {0};
    FOR_EACH (parts, causes) {
        if (parts->count >= MANY_LINES)
            LIST_ADD(all, merged(*parts));
        else
            FOR_EACH (part, *parts)
                LIST_ADD(all, part);
    }
    return all;
}

/* The severity stays that of the whole loss, so that it does not depend on the order. */
static void cut_saving(struct finding *finding, struct gain left) {
    finding->evidence =
        text_join(finding->evidence, "; ",
                  arena_format("once the larger findings are fixed, %s is left to gain here",
                               text_share(left.share)));
    finding->saving_ns =
        left.share < 0.001
            ? 0
            : (uint64_t)((double)finding->saving_ns * left.share / finding->gain.share);
    finding->gain.step_ns = finding->gain.fixed_step_ns = 0;
}

finding_list findings_without_overlap(const struct analysed_run *run, finding_list findings) {
    enum { MOST_REPLAYED = 8 };
    finding_list kept = {0}, fixed = {0};
    LIST_SORT(findings, gravest_first);
    FOR_EACH (finding, findings) {
        struct gain gain = finding->gain;
        bool matters = gain.share >= NOTABLE_SHARE && gain.fix.sites.count;
        if (matters && gain.is_replayed && !gain.is_a_part && fixed.count &&
            fixed.count < MOST_REPLAYED) {
            struct gain left = gain_after(run, gain.fix, fixed);
            /* What is left to gain in stalls does not keep up a claim on the usual step. */
            left.share = gain.step_ns ? left.usual_share : left.share;
            if (finding->nature == NATURE_INTENDED && !finding_is_sampled(finding) &&
                left.share < NOTABLE_SHARE && left.share < gain.share / 2)
                continue;
            if (left.share < 0.8 * gain.share)
                cut_saving(finding, left);
        }
        LIST_ADD(kept, finding);
        if (matters)
            LIST_ADD(fixed, finding);
    }
    return kept;
}
