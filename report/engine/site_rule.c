#include "engine/site_rule.h"

#include "engine/blame.h"
#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "engine/site_stats.h"
#include "engine/suppressions.h"
#include "profile/site_groups.h"

enum {
    USUAL_MIN_REPEATS = 7,
    MIN_COSTLY_REPEATS = 2,
    MIN_SCATTERED_REPEATS = 16, /* Start-up code asks the same thing from a dozen places. */
};

enum grouping { BY_STACK, BY_CAUSE, BY_API };

struct search {
    const struct site_rule *how;
    const struct analysed_run *run;
    struct index by_cause; /* hash -> site_list */
    site_groups causes;
};

static uint64_t stack_hash(const struct site *site, const void *context) {
    const struct search *search = context;
    return hash_mix(site_trace(search->run, site)->hash, site_query_hash(site));
}

static uint64_t function_hash(const struct trace *trace, const struct process *process) {
    const struct frame *loop = loops_find(trace, process).loop;
    struct frame function = {.function = trace->site->function, .module = trace->site->module};
    return function.function ? hash_mix(frame_hash(&function), loop ? frame_hash(loop) : 0)
                             : frame_hash(trace->site);
}

static uint64_t cause_hash(const struct site *site, const void *context) {
    const struct search *search = context;
    const struct rule *rule = search->how->rule;
    const struct trace *trace = site_trace(search->run, blamed_site(search->run->symbolizer, site));
    /* One backward() runs many nodes, each of which comes from another line of the model. */
    if (rule->blame == BLAME_USER && trace->user)
        return trace->own->user
                   ? frame_hash(trace->user) + (trace->part ? hash_text(0, trace->part) : 0)
                   : trace_place_hash(trace);
    /* On a library's own threads there is no line for the user to go to, so one note will do. */
    if (rule->blame == BLAME_USER && rule->is_note_when_cheap)
        return hash_text(0, trace->site->module);
    uint64_t hash = rule->blame == BLAME_FUNCTION ? function_hash(trace, site->process)
                                                  : frame_hash(trace->site);
    /* One native binding serves every Python line that uses it. */
    return trace->python ? hash_mix(hash, frame_hash(trace->python)) : hash;
}

static uint64_t api_hash(const struct site *site, const void *unused) {
    (void)unused;
    return hash_text(0, site->api->name);
}

static void flag(struct search *search, const struct site *site, uint64_t cause) {
    site_list *sites = index_get(&search->by_cause, cause);
    if (!sites)
        LIST_ADD(search->causes, sites = index_put(&search->by_cause, cause, NEW(site_list)));
    LIST_ADD(*sites, site);
}

/* As if one thread had made all the calls: how a pool shares out its tasks differs between runs. */
static uint64_t pooled_repeats(const struct site_rule *how, site_list sites,
                               struct group_cost cost) {
    if (!how->repeats || sites.items[0]->api->class == CLASS_SLOW_QUERY)
        return cost.calls - cost.distinct_queries;
    return cost.repeats + sites_by_process(sites).count - 1;
}

static uint64_t quickest_ns(const struct site *site) {
    return site->latencies.count ? site->latencies.items[0].ns : 0;
}

/* One stall of the thread can make a few quick calls costly. It does not slow all of them. */
static bool is_slow_throughout(site_list group) {
    uint64_t ns = 0;
    FOR_EACH (site, group) {
        ns += (site->calls - 1) * quickest_ns(site);
        FOR_EACH (next, site->follow_ups)
            ns += next->calls * quickest_ns(next);
    }
    return ns >= NOTICEABLE_COST_NS / 2;
}

static bool repeats_enough(const struct search *search, site_list group, enum grouping grouping) {
    const struct site_rule *how = search->how;
    uint64_t least = how->min_repeats ? how->min_repeats : USUAL_MIN_REPEATS;
    uint64_t needed =
        grouping == BY_STACK || least > MIN_SCATTERED_REPEATS ? least : MIN_SCATTERED_REPEATS;
    /* Rules with a threshold of their own are about calls that are quick each. */
    uint64_t needed_if_costly =
        grouping == BY_STACK && !how->min_repeats ? MIN_COSTLY_REPEATS : least;
    struct group_cost cost = group_cost_of(how, group);
    if (search->run->ignores_time)
        cost.repeats = pooled_repeats(how, group, cost);
    bool is_costly =
        search->run->ignores_time || group_is_noticeable(cost, group.items[0]->process);
    if (needed_if_costly == MIN_COSTLY_REPEATS && !search->run->ignores_time)
        is_costly &= is_slow_throughout(group);
    return cost.repeats >= (is_costly ? needed_if_costly : needed);
}

/* Returns the sites that are not flagged in this grouping. */
static site_list flag_groups(struct search *search, site_list sites, enum grouping grouping) {
    site_groups groups = sites_group(sites,
                                     grouping == BY_STACK   ? stack_hash
                                     : grouping == BY_CAUSE ? cause_hash
                                                            : api_hash,
                                     search);
    site_list rest = {0};
    FOR_EACH (group, groups) {
        bool is_flagged = repeats_enough(search, *group, grouping);
        FOR_EACH (site, *group) {
            if (is_flagged)
                flag(search, site, (grouping == BY_API ? api_hash : cause_hash)(site, search));
            else
                LIST_ADD(rest, site);
        }
    }
    return rest;
}

static uint64_t line_and_api_hash(const struct site *site, const void *search) {
    return hash_mix(cause_hash(site, search), api_hash(site, NULL));
}

/* Of one process's sites, those that pass the rule's test of time. */
static site_list with_timing(const struct search *search, site_list sites) {
    bool (*has_timing)(const struct site *, uint64_t) = search->how->has_timing;
    if (!has_timing || search->run->ignores_time)
        return sites;
    site_list passed = {0}, too_rare = {0};
    FOR_EACH (site, sites) {
        if (has_timing(site, site_gap_ns(site)))
            LIST_ADD(passed, site);
        else if (has_timing(site, 0))
            LIST_ADD(too_rare, site);
    }
    site_groups lines = {0};
    if (too_rare.count >= MIN_SCATTERED_REPEATS)
        lines = sites_group(too_rare, line_and_api_hash, search);
    FOR_EACH (siblings, lines) {
        uint64_t gap_ns = sites_sibling_gap_ns(*siblings);
        FOR_EACH (site, *siblings)
            if (has_timing(site, gap_ns))
                LIST_ADD(passed, site);
    }
    return passed;
}

static site_list without_exempt(const struct search *search, site_list sites) {
    site_list kept = {0};
    FOR_EACH (site, sites)
        if (!search->how->is_exempt || !search->how->is_exempt(search->run, site))
            LIST_ADD(kept, site);
    return kept;
}

/* Returns the sites that repeat, but too little to be flagged. */
static site_list search_sites(struct search *search, site_list sites) {
    sites = without_exempt(search, with_timing(search, sites));
    if (!sites.count)
        return sites;
    struct group_cost all = group_cost_of(search->how, sites);
    uint64_t repeats =
        search->run->ignores_time ? pooled_repeats(search->how, sites, all) : all.repeats;
    if (repeats < MIN_COSTLY_REPEATS)
        return (site_list){0}; /* before any symbols are read */
    sites = flag_groups(search, sites, BY_STACK);
    sites = flag_groups(search, sites, BY_CAUSE);
    return search->how->spreads ? flag_groups(search, sites, BY_API) : sites;
}

/* Ranks each do the same, whereas the workers of a pool share out its tasks. */
static uint64_t pool_and_stack_hash(const struct site *site, const void *search) {
    return hash_mix(hash_text((uint32_t)site->process->rank, site->process->run_name),
                    stack_hash(site, search));
}

/* A stack that repeats in each worker is at fault, however few tasks each of them got. Start-up
 * code may well come round twice, and so one repeat does not count. */
static void flag_across_workers(struct search *search, site_list sites) {
    site_groups stacks = sites_group(sites, pool_and_stack_hash, search);
    FOR_EACH (stack, stacks) {
        site_groups workers = sites_by_process(*stack);
        uint64_t repeats = 0;
        FOR_EACH (own, workers) {
            uint64_t own_repeats = group_cost_of(search->how, *own).repeats;
            repeats += own_repeats >= MIN_COSTLY_REPEATS ? own_repeats : 0;
        }
        if (workers.count > 1 && repeats >= MIN_SCATTERED_REPEATS &&
            repeats >= search->how->min_repeats)
            FOR_EACH (site, *stack)
                flag(search, site, cause_hash(site, search));
    }
}

/* A suppression that matches one caller leaves the others in the finding. */
static struct finding *finding_for(const struct search *search, site_list sites) {
    const struct analysed_run *run = search->run;
    site_list kept = {0}, suppressed = {0};
    FOR_EACH (site, sites) {
        bool matches = suppressions_match_site(run, search->how->rule, site, NULL);
        LIST_ADD(*(matches ? &suppressed : &kept), site);
    }
    struct finding *finding = site_finding_of(search->how, run, kept.count ? kept : sites);
    finding->suppressed_sites = suppressed;
    if (search->how->describe)
        search->how->describe(run, finding);
    return finding;
}

finding_list site_rule_apply(const struct site_rule *how, const struct analysed_run *run) {
    site_list selected = {0};
    FOR_EACH (site, run->sites)
        if (how->selects(site))
            LIST_ADD(selected, site);

    struct search search = {.how = how, .run = run};
    site_groups parts = {0};
    if (run->ignores_time)
        LIST_ADD(parts, &selected);
    else
        parts = sites_by_process(selected);
    site_list unflagged = {0};
    FOR_EACH (sites, parts) {
        site_list rest = search_sites(&search, *sites);
        FOR_EACH (site, rest)
            LIST_ADD(unflagged, site);
    }
    if (!run->ignores_time && parts.count > 1)
        flag_across_workers(&search, unflagged);
    finding_list findings = {0};
    FOR_EACH (sites, search.causes)
        LIST_ADD(findings, finding_for(&search, *sites));
    return findings;
}
