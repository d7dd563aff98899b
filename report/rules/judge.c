#include "rules/judge.h"

#include "base/progress.h"
#include "profile/site_groups.h"
#include "rules/fingerprint.h"
#include "rules/summarise.h"
#include "rules/weigh.h"

enum {
    USUAL_MIN_REPEATS = 7,
    MIN_COSTLY_REPEATS = 2,
    MIN_SCATTERED_REPEATS = 16, /* Start-up code asks the same thing from a dozen places. */
};

struct judgement {
    const struct rule *rule;
    bool ignores_time;
    struct index causes; /* hash -> site_list */
    site_groups in_order;
};

static uint64_t min_repeats(const struct rule *rule) {
    return rule->min_repeats ? rule->min_repeats : USUAL_MIN_REPEATS;
}

static uint64_t stack_hash(const struct site *site, const void *unused) {
    (void)unused;
    return hash_mix(trace_of(site->stack)->hash, site_question_hash(site));
}

static uint64_t function_hash(const struct site *site) {
    const struct trace *trace = trace_of(site->stack);
    const struct frame *loop = loops_find(trace, site->process).loop;
    struct frame function = {.function = trace->site->function, .module = trace->site->module};
    return function.function ? hash_mix(frame_hash(&function), loop ? frame_hash(loop) : 0)
                             : frame_hash(trace->site);
}

static uint64_t cause_hash(const struct site *site, const void *context) {
    const struct rule *rule = context;
    const struct trace *trace = trace_of(blamed_site(site)->stack);
    if (rule->blame == BLAME_USER && trace->user)
        return frame_hash(trace->user);
    /* On a library's own threads there is no line for the user to go to, so one note will do. */
    if (rule->blame == BLAME_USER && rule->is_note_when_cheap)
        return hash_text(0, trace->site->module);
    uint64_t hash = rule->blame == BLAME_FUNCTION ? function_hash(site) : frame_hash(trace->site);
    /* One native binding serves every Python line that uses it. */
    return trace->python ? hash_mix(hash, frame_hash(trace->python)) : hash;
}

static uint64_t api_hash(const struct site *site, const void *unused) {
    (void)unused;
    return hash_text(0, site->api->name);
}

static void convict(struct judgement *judgement, struct site *site, uint64_t cause) {
    site_list *sites = index_get(&judgement->causes, cause);
    if (!sites)
        LIST_ADD(judgement->in_order, sites = index_put(&judgement->causes, cause, NEW(site_list)));
    LIST_ADD(*sites, site);
    site->is_claimed |= !judgement->ignores_time;
}

enum round { BY_STACK, BY_CAUSE, BY_API };

static bool is_guilty(const struct judgement *judgement, site_list group, enum round round) {
    const struct rule *rule = judgement->rule;
    struct weight weight = weigh(rule, group);
    uint64_t needed = round == BY_STACK || min_repeats(rule) > MIN_SCATTERED_REPEATS
                          ? min_repeats(rule)
                          : MIN_SCATTERED_REPEATS;
    /* Rules with a threshold of their own are about calls that are quick each. */
    uint64_t needed_if_costly =
        round == BY_STACK && !rule->min_repeats ? MIN_COSTLY_REPEATS : min_repeats(rule);
    bool is_costly = judgement->ignores_time || weight_is_costly(weight, group.items[0]->process);
    return weight.repeats >= (is_costly ? needed_if_costly : needed);
}

/* Returns the sites that are not guilty in this round. */
static site_list hold_round(struct judgement *judgement, site_list sites, enum round round) {
    const struct rule *rule = judgement->rule;
    site_groups groups = sites_group(sites,
                                     round == BY_STACK   ? stack_hash
                                     : round == BY_CAUSE ? cause_hash
                                                         : api_hash,
                                     rule);
    site_list acquitted = {0};
    FOR_EACH (group, groups) {
        bool guilty = is_guilty(judgement, *group, round);
        FOR_EACH (site, *group) {
            if (guilty)
                convict(judgement, site,
                        round == BY_API ? api_hash(site, NULL) : cause_hash(site, rule));
            else
                LIST_ADD(acquitted, site);
        }
    }
    return acquitted;
}

static void judge_process(struct judgement *judgement, const struct process *process) {
    const struct rule *rule = judgement->rule;
    site_list suspects = {0};
    FOR_EACH (site, process->sites)
        if (rule->selects(site) &&
            (judgement->ignores_time ||
             (!site->is_claimed && (!rule->has_timing || rule->has_timing(site)))))
            LIST_ADD(suspects, site);
    if (weigh(rule, suspects).repeats < MIN_COSTLY_REPEATS)
        return; /* before any symbols are read */
    suspects = hold_round(judgement, suspects, BY_STACK);
    suspects = hold_round(judgement, suspects, BY_CAUSE);
    if (rule->spreads)
        hold_round(judgement, suspects, BY_API);
}

static int gravest_first(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return ORDER(b->severity, a->severity);
    if (a->avoidable_ns != b->avoidable_ns)
        return ORDER(b->avoidable_ns, a->avoidable_ns);
    return a->calls != b->calls ? ORDER(b->calls, a->calls)
                                : strcmp(a->fingerprint, b->fingerprint);
}

static site_groups causes_under(const struct rule *rule, const struct run *run, bool ignores_time) {
    struct judgement judgement = {.rule = rule, .ignores_time = ignores_time};
    FOR_EACH (process, run->processes)
        judge_process(&judgement, process);
    return judgement.in_order;
}

/* A suppression that matches one caller leaves the others in the finding. */
static site_list unsuppressed(struct suppressions *suppressions, const struct rule *rule,
                              site_list sites) {
    site_list kept = {0};
    FOR_EACH (site, sites)
        if (!suppressions_match(suppressions, rule, trace_of(site->stack)) &&
            !suppressions_match(suppressions, rule, trace_of(blamed_site(site)->stack)))
            LIST_ADD(kept, site);
    return kept;
}

finding_list judge_findings(struct run *run, struct suppressions *suppressions) {
    finding_list findings = {0};
    for (const struct rule *const *rule = rules; *rule; rule++) {
        progress_show("applying rule", (size_t)(rule - rules) + 1, 0);
        site_groups causes = causes_under(*rule, run, false);
        FOR_EACH (sites, causes) {
            site_list kept = unsuppressed(suppressions, *rule, *sites);
            if (kept.count)
                LIST_ADD(findings, summarise(*rule, kept));
            else
                suppressions->silenced_findings++;
            FOR_EACH (site, *sites)
                FOR_EACH (next, site->follow_ups)
                    next->is_claimed = true;
        }
    }
    fingerprints_assign(findings);
    LIST_SORT(findings, gravest_first);
    return findings;
}

finding_list judge_habits(const struct run *run, struct suppressions *suppressions) {
    finding_list habits = {0};
    for (const struct rule *const *rule = rules; *rule; rule++) {
        site_groups causes = causes_under(*rule, run, true);
        FOR_EACH (sites, causes) {
            site_list kept = unsuppressed(suppressions, *rule, *sites);
            if (kept.count)
                LIST_ADD(habits, outline(*rule, kept));
        }
    }
    fingerprints_assign(habits);
    return habits;
}
