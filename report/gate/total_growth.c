#include "gate/total_growth.h"

#include <math.h>

#include "base/amounts.h"
#include "base/text.h"
#include "gate/baseline.h"
#include "gate/line_findings.h"
#include "gate/nest_matches.h"
#include "rules/sync_advice.h"

enum { SET_UP_ROUNDS = 50, SET_UP_DIVISOR = 10 };

/* A line of the run, against what the baseline allows it. Amounts are for the run's own length. */
struct change {
    const struct nest_line *line;
    site_list sites; /* those that are not suppressed */
    double rounds;   /* 0 outside a nest */
    double before, now, excess;
};

typedef LIST(struct change) change_list;

/* Of one measure. */
struct balance {
    change_list grown;
    double before, now; /* A line that differs by no more than chance counts as unchanged. */
    double excess,
        vanished; /* what lines have beyond their allowance, and what those that are gone made */
};

struct judge {
    const struct report *report;
    double tolerance;
    uint64_t work; /* of the whole run */
    struct total_growth growth;
    struct index findings_by_line;
};

static bool is_cheap(size_t measure) {
    return measure == COUNT_LAUNCH || measure == COUNT_COPY || measure == MEASURE_BYTES;
}

static double positive(double value) {
    return value > 0 ? value : 0;
}

/* How far chance may take a line beyond its mean. Only a line that varied in the baseline has any.
 */
static double slack_of(const struct judge *judge, struct nest_match match,
                       const struct nest_line *old, double rate) {
    enum { DEVIATIONS = 3, LONG_RUN = 1000, END_ROUNDS = 2 };
    double ratio = match.rounds / (double)(match.old->rounds - match.old->warm_up);
    double slack = DEVIATIONS * old->spread * sqrt(match.rounds * (1 + ratio));
    if (old->spread || match.rounds > LONG_RUN)
        slack += END_ROUNDS * rate;
    bool is_tolerated = old->spread || judge->tolerance > DEFAULT_TOLERANCE_PERCENT / 100.0;
    return slack +
           (is_tolerated && !is_cheap(old->measure) ? judge->tolerance * rate * match.rounds : 0);
}

static double rate_of(const struct nest *nest, const struct nest_line *line) {
    return line ? (double)less(line->total, line->start) / (double)(nest->rounds - nest->warm_up)
                : 0;
}

/* Leaves out the suppressed calls. Returns their amount. */
static double take_sites(const struct judge *judge, struct change *change) {
    struct analysed_run run = report_analysed_run(judge->report);
    double suppressed = 0;
    FOR_EACH (call, change->line->calls) {
        if (suppressions_match_site(&run, &step_growth, call->sites.items[0], NULL))
            suppressed += (double)call->totals[change->line->measure];
        else
            FOR_EACH (site, call->sites)
                LIST_ADD(change->sites, site);
    }
    return suppressed;
}

/* What comes so rarely that the baseline's run would not have shown it twice may have been there.
 */
static bool would_have_shown(struct nest_match match, const struct nest_line *line, double excess,
                             bool is_new) {
    double ratio = match.rounds / (double)(match.old->rounds - match.old->warm_up);
    double burst =
        is_new && line->ring.rounds_hit ? line->ring.sum / (double)line->ring.rounds_hit : 1;
    return excess / burst >= 2 * (ratio > 1 ? ratio : 1) - 0.5 && line->total > 2;
}

static void weigh_line(struct judge *judge, struct balance *balance, struct nest_match match,
                       const struct nest_line *old, const struct nest_line *line) {
    double rate = rate_of(match.old, old), slack = old ? slack_of(judge, match, old, rate) : 0;
    struct change change = {line, .rounds = match.rounds, .before = rate * match.rounds};
    double total = (double)line->total - take_sites(judge, &change);
    /* The warm-up is either this run's own, or the baseline's. */
    double by_old_start = total - (old ? (double)old->start : 0) -
                          rate * ((double)match.now->warm_up - (double)match.old->warm_up);
    change.now = positive(fmin(total - (double)line->start, by_old_start));
    change.excess = positive(change.now - change.before - slack);
    if (old ? old->follows_clock : line->follows_clock && is_cheap(line->measure))
        return;
    if (change.excess && !would_have_shown(match, line, change.excess, !rate))
        change.now = change.before, change.excess = 0;
    balance->now += fabs(change.now - change.before) > slack ? change.now : change.before;
    balance->excess += change.excess;
    if (change.excess)
        LIST_ADD(balance->grown, change);
}

static uint64_t work_of(const struct nest *nest) {
    uint64_t work = 0;
    FOR_EACH (line, nest->lines)
        work += line->measure == COUNT_LAUNCH || line->measure == COUNT_COPY ? line->total : 0;
    return work;
}

static bool precedes_steps(const struct nest_line *line) {
    FOR_EACH (call, line->calls)
        if (call->outlasts_set_up)
            return false;
    return true;
}

/* Short loops that build a model or warm it up are left to the rules. */
static bool is_set_up(const struct judge *judge, struct nest_match match) {
    FOR_EACH (line, match.now->lines)
        if (!precedes_steps(line))
            return false;
    return match.old->rounds < SET_UP_ROUNDS && match.now->rounds < SET_UP_ROUNDS &&
           SET_UP_DIVISOR * work_of(match.now) < judge->work;
}

static void weigh_nest(struct judge *judge, struct balance balances[], struct nest_match match) {
    struct index old_lines = {0};
    FOR_EACH (old, match.old->lines) {
        const struct nest_line *line = index_get(&match.now->by_key, nest_line_key(old));
        struct balance *balance = &balances[old->measure];
        double rate = rate_of(match.old, old), due = rate * match.rounds,
               slack = slack_of(judge, match, old, rate);
        double now = line ? (double)less(line->total, line->start) : 0;
        index_put(&old_lines, nest_line_key(old), old);
        balance->before += due;
        balance->now += old->follows_clock || (!line && due <= slack) ? due : 0;
        if (!old->follows_clock && now < (due - slack) / 2 + (line ? 0 : due))
            balance->vanished +=
                due + slack - now + (match.now->warm_up || line ? 0 : (double)old->start);
    }
    FOR_EACH (line, match.now->lines)
        weigh_line(judge, &balances[line->measure], match,
                   index_get(&old_lines, nest_line_key(line)), line);
}

static bool lies_in_loop(const struct nest_line *line) {
    FOR_EACH (call, line->calls)
        if (call->loops.count)
            return true;
    return false;
}

/* What is in no nest that was found may grow as the longest nest has. So may a nest that is gone,
 * whose calls are set against the new ones there. */
static void weigh_rest(struct judge *judge, struct balance balances[], nest_matches matches) {
    enum { FEWEST_CALLS = 8 };
    const struct nest *rest = matches.items[0].now;
    double scale = judge->growth.length_ratio * (1 + judge->tolerance);
    struct index totals = {0}, clocked = {0};
    FOR_EACH (match, matches) {
        for (size_t i = 0; (!match_index || !match.now) && i < match.old->lines.count; i++) {
            struct nest_line old = *match.old->lines.items[i];
            old.is_inner = false;
            *index_number(&totals, nest_line_key(&old)) += old.total;
            balances[old.measure].before += (double)old.total * judge->growth.length_ratio;
            if (old.follows_clock)
                index_add(&clocked, nest_line_key(&old));
            else if (!index_get(&rest->by_key, nest_line_key(&old)) && old.total >= FEWEST_CALLS)
                balances[old.measure].vanished += (double)old.total * scale;
        }
    }
    FOR_EACH (line, rest->lines) {
        struct change change = {line,
                                .before = (double)*index_number(&totals, nest_line_key(line))};
        change.now = (double)less(line->total, line->start) - take_sites(judge, &change);
        change.excess = change.now - change.before * scale;
        bool is_clocked = index_get(&clocked, nest_line_key(line)) ||
                          (line->follows_clock && line->measure == COUNT_QUERY);
        if (is_clocked)
            FOR_EACH (site, change.sites)
                index_add(&judge->growth.judged_sites, hash_mix(0, (uintptr_t)site));
        else if (change.excess >= FEWEST_CALLS * judge->growth.length_ratio && lies_in_loop(line) &&
                 !(precedes_steps(line) && SET_UP_DIVISOR * line->total < judge->work)) {
            balances[line->measure].excess += change.excess;
            LIST_ADD(balances[line->measure].grown, change);
        }
    }
}

static const char *amounts_text(size_t measure, double now, double before, double rounds) {
    double divisor = rounds ? rounds : 1;
    return arena_format("%s%s, up from %s", measure_text(measure, now / divisor),
                        rounds ? " a step" : "",
                        before ? measure_text(measure, before / divisor) : "none");
}

static void add_finding(struct judge *judge, struct change change) {
    size_t measure = change.line->measure;
    const char *amounts = amounts_text(measure, change.now, change.before, change.rounds);
    uint64_t key = frame_hash(trace_location(change.line->calls.items[0]->trace));
    struct finding *finding = index_get(&judge->findings_by_line, key);
    FOR_EACH (site, change.sites)
        index_add(&judge->growth.grown_sites, hash_mix(0, (uintptr_t)site));
    if (finding) {
        if (!index_add(&judge->findings_by_line, hash_mix(key, measure)))
            return;
        finding->evidence = text_join(finding->evidence, "; ", arena_format("also %s", amounts));
        return;
    }
    finding = index_put(&judge->findings_by_line, key,
                        line_finding(judge->report, &step_growth, change.sites));
    index_add(&judge->findings_by_line, hash_mix(key, measure));
    finding->headline = arena_format("this line makes %s", amounts);
    finding->baseline_state = change.before ? BASELINE_GROWN : BASELINE_NEW;
    finding->baseline_calls = (uint64_t)((double)finding->calls * change.before / change.now + 0.5);
    finding->advice =
        arena_format("%s If the change is meant, write the baseline anew.",
                     measure == COUNT_SYNC ? sync_advice(finding) : "undo the change here.");
    LIST_ADD(judge->growth.named.findings, finding);
}

static int largest_first(const void *left, const void *right) {
    return ORDER(((const struct change *)right)->excess, ((const struct change *)left)->excess);
}

/* Of cheap calls, only the lines with a tenth or more of the largest growth are named. */
static void report_growth(struct judge *judge, size_t measure, struct balance *balance,
                          double rounds) {
    if (!balance->grown.count)
        return;
    LIST_SORT(balance->grown, largest_first);
    double now = 0, before = 0;
    FOR_EACH (change, balance->grown) {
        now += change.now, before += change.before;
        if (!is_cheap(measure) || 10 * change.excess >= balance->grown.items[0].excess)
            add_finding(judge, change);
    }
    judge->growth.named.summary =
        text_join(judge->growth.named.summary, "; ",
                  rounds ? amounts_text(measure, balance->now, balance->before, rounds)
                         : arena_format("a loop has %s", amounts_text(measure, now, before, 0)));
}

static const char *why_not_comparable(nest_matches matches) {
    bool has_found = matches.count == 1, has_work = false;
    FOR_EACH (match, matches) {
        has_found |= match_index && match.now;
        if (match_index && match.now && !match.rounds)
            return "a loop of the baseline has no round after its warm-up, so the runs cannot be "
                   "compared";
    }
    FOR_EACH (line, matches.items[0].now->lines)
        has_work |= line->measure == COUNT_LAUNCH;
    return has_found || !has_work
               ? NULL
               : "none of the baseline's loops was found in this run, so the two cannot be "
                 "compared; if the program has changed that much, write the baseline anew";
}

struct total_growth total_growth_of(const struct report *report, nest_list old,
                                    double tolerance_percent) {
    static const size_t gravest_first[MEASURES] = {COUNT_COMPILE, COUNT_SYNC,   COUNT_ALLOC,
                                                   COUNT_QUERY,   COUNT_LAUNCH, COUNT_COPY,
                                                   MEASURE_BYTES};
    struct judge judge = {report, tolerance_percent / 100, .growth.length_ratio = 1};
    nest_matches matches = nests_match(old, report);
    judge.growth.why_unable = why_not_comparable(matches);
    if (matches.count == 1 || judge.growth.why_unable)
        return judge.growth;
    struct balance(*balances)[MEASURES] =
        (void *)NEW_ARRAY(struct balance, matches.count * MEASURES);
    FOR_EACH (match, matches)
        judge.work += match.now ? work_of(match.now) : 0;
    FOR_EACH (match, matches) {
        if (!match.now || !match.rounds || is_set_up(&judge, match))
            continue;
        judge.growth.length_ratio =
            fmax(judge.growth.length_ratio,
                 (match.rounds + (double)match.now->warm_up) / (double)match.old->rounds);
        weigh_nest(&judge, balances[match_index], match);
        FOR_EACH (line, match.now->lines)
            FOR_EACH (call, line->calls)
                FOR_EACH (site, call->sites)
                    index_add(&judge.growth.judged_sites, hash_mix(0, (uintptr_t)site));
    }
    weigh_rest(&judge, balances[0], matches);

    for (size_t i = 0; i < MEASURES; i++) {
        size_t measure = gravest_first[i];
        const struct balance *rest = &balances[0][measure];
        double excess = 0, vanished = 0, before = 0;
        for (size_t n = 0; n < matches.count; n++) {
            excess += balances[n][measure].excess;
            vanished += n ? balances[n][measure].vanished : fmin(rest->vanished, rest->excess);
            before += balances[n][measure].before;
        }
        /* One more wait or slow call is too many, unless another has gone. The rest get the
         * tolerance. */
        FOR_EACH (match, matches) {
            struct balance *balance = &balances[match_index][measure];
            bool fails = !is_cheap(measure) ? excess > vanished + 0.5
                         : match_index
                             ? balance->now > (1 + judge.tolerance) * balance->before + 0.5
                             : rest->excess > vanished + rest->vanished + judge.tolerance * before;
            if (fails)
                report_growth(&judge, measure, balance, match.rounds);
        }
    }
    return judge.growth;
}
