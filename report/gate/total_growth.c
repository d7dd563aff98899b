#include "gate/total_growth.h"

#include <math.h>

#include "base/amounts.h"
#include "base/text.h"
#include "frames/source.h"
#include "gate/nest_matches.h"

enum { SET_UP_ROUNDS = 50, SET_UP_DIVISOR = 10 };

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
};

static bool is_cheap(size_t measure) {
    return measure_is_work(measure) || measure == MEASURE_BYTES;
}

/* How far chance may take a line beyond its mean. Only a line that varied in the baseline has any.
 */
static double slack_of(const struct judge *judge, struct nest_match match,
                       const struct nest_line *old, double rate) {
    enum { DEVIATIONS = 3, LONG_RUN = 1000, END_ROUNDS = 2 };
    double old_rounds = (double)nest_steady_rounds(match.old), ratio = match.rounds / old_rounds;
    /* What comes only early varies as much in a short run as in a long one. */
    double exposure = rate ? match.rounds * (1 + ratio) : 2 * old_rounds;
    double slack = DEVIATIONS * old->spread * sqrt(exposure) + (double)old->burst * (1 + ratio) +
                   fmax(0, old->drift * (match.rounds - old_rounds));
    if (old->spread || match.rounds > LONG_RUN)
        slack += END_ROUNDS * rate;
    bool is_tolerated =
        old->spread || old->burst || judge->tolerance > DEFAULT_TOLERANCE_PERCENT / 100.0;
    return slack +
           (is_tolerated && !is_cheap(old->measure) ? judge->tolerance * rate * match.rounds : 0);
}

static double rate_of(const struct nest *nest, const struct nest_line *line) {
    return line ? (double)less(line->total, line->start) / (double)nest_steady_rounds(nest) : 0;
}

/* Without the suppressed calls. */
static double total_of(const struct nest_line *line) {
    uint64_t suppressed = 0;
    FOR_EACH (call, line->calls)
        suppressed += call->is_suppressed ? call->totals[line->measure] : 0;
    return (double)less(line->total, suppressed);
}

static void note_judged(struct judge *judge, const struct nest_line *line) {
    FOR_EACH (call, line->calls)
        FOR_EACH (site, call->sites)
            index_add(&judge->growth.judged_sites, hash_mix(0, (uintptr_t)site));
}

/* What comes so rarely that the baseline's run would not have shown it twice may have been there.
 */
static bool would_have_shown(struct nest_match match, const struct nest_line *line, double excess,
                             bool is_new) {
    double ratio = match.rounds / (double)nest_steady_rounds(match.old);
    double burst = is_new && line->ring.rounds_hit ? nest_line_per_visit(line) : 1;
    return excess / burst >= 2 * (ratio > 1 ? ratio : 1) - 0.5 && line->total > 2;
}

static void weigh_line(struct judge *judge, struct balance *balance, struct nest_match match,
                       struct line_pair pair) {
    const struct nest_line *old = pair.old, *line = pair.now;
    double rate = rate_of(match.old, old), slack = old ? slack_of(judge, match, old, rate) : 0;
    struct change change = {pair, .rounds = match.rounds, .before = rate * match.rounds};
    double total = total_of(line);
    /* The warm-up is either this run's own, or the baseline's. */
    double by_old_start = total - (old ? (double)old->start : 0) -
                          rate * ((double)match.now->warm_up - (double)match.old->warm_up);
    change.now = fmax(0, fmin(total - (double)line->start, by_old_start));
    change.excess = fmax(0, change.now - change.before - slack);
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
        work += measure_is_work(line->measure) ? line->total : 0;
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

static void weigh_old_line(const struct judge *judge, struct balance *balance,
                           struct nest_match match, struct line_pair pair) {
    const struct nest_line *old = pair.old, *line = pair.now;
    double rate = rate_of(match.old, old), due = rate * match.rounds,
           slack = slack_of(judge, match, old, rate);
    double now = line ? (double)less(line->total, line->start) : 0;
    balance->before += due;
    balance->now += old->follows_clock ? due : 0;
    if (!old->follows_clock && now < (due - slack) / 2 + (line ? 0 : due))
        balance->vanished +=
            due + slack - now + (match.now->warm_up || line ? 0 : (double)old->start);
}

static void weigh_nest(struct judge *judge, struct balance balances[], struct nest_match match) {
    double ratio = (match.rounds + (double)(match.now->warm_up + match.now->unseen_rounds)) /
                   (double)(match.old->rounds + match.old->unseen_rounds);
    judge->growth.length_ratio = fmax(judge->growth.length_ratio, ratio);
    judge->growth.least_ratio = fmin(judge->growth.least_ratio, ratio);
    line_pairs pairs = line_pairs_of(match.old, match.now);
    FOR_EACH (pair, pairs) {
        if (pair.old)
            weigh_old_line(judge, &balances[pair.old->measure], match, pair);
        if (pair.now) {
            weigh_line(judge, &balances[pair.now->measure], match, pair);
            note_judged(judge, pair.now);
        }
    }
}

static bool lies_in_loop(const struct nest_line *line) {
    FOR_EACH (call, line->calls)
        if (call->loops.count)
            return true;
    return false;
}

static void add_to_rest(struct nest *rest, const struct nest *part) {
    FOR_EACH (line, part->lines) {
        struct nest_line *same = nest_line_like(
            rest, (struct nest_line){line->measure, line->api, line->kernel, .place = line->place});
        same->total += line->total;
        same->follows_clock |= line->follows_clock;
        FOR_EACH (place, line->places)
            LIST_ADD(same->places, place);
    }
}

/* What is in no nest that was found may grow as the longest nest has. So may a nest that is gone,
 * whose calls are set against the new ones there. */
static void weigh_rest(struct judge *judge, struct balance balances[],
                       const struct nest_matches *matches) {
    enum { FEWEST_CALLS = 8 };
    const struct nest *now = matches->rest.now;
    double ratio = judge->growth.length_ratio, scale = ratio * (1 + judge->tolerance);
    struct nest old = {0};
    add_to_rest(&old, matches->rest.old);
    FOR_EACH (match, matches->of_loops)
        if (!match.now)
            add_to_rest(&old, match.old);
    FOR_EACH (line, old.lines) {
        balances[line->measure].before += (double)line->total * ratio;
        if (!line->follows_clock && !index_get(&now->by_key, nest_line_key(line)) &&
            line->total >= FEWEST_CALLS)
            balances[line->measure].vanished += (double)line->total * scale;
    }
    FOR_EACH (line, now->lines) {
        const struct nest_line *same = index_get(&old.by_key, nest_line_key(line));
        struct change change = {{same, line},
                                .before = same ? (double)same->total : 0,
                                .now = total_of(line) - (double)line->start};
        change.excess = change.now - change.before * scale;
        if ((same && same->follows_clock) || (line->follows_clock && line->measure == COUNT_QUERY))
            note_judged(judge, line);
        else if (change.excess >= FEWEST_CALLS * ratio && lies_in_loop(line) &&
                 !(precedes_steps(line) && SET_UP_DIVISOR * line->total < judge->work)) {
            balances[line->measure].excess += change.excess;
            LIST_ADD(balances[line->measure].grown, change);
        }
    }
}

static int largest_first(const void *left, const void *right) {
    return ORDER(((const struct change *)right)->excess, ((const struct change *)left)->excess);
}

/* Of cheap calls, only the lines with a tenth or more of the largest growth are named. */
static void report_growth(struct judge *judge, size_t measure, struct balance *balance,
                          struct nest_match match) {
    if (!balance->grown.count)
        return;
    LIST_SORT(balance->grown, largest_first);
    double now = 0, before = 0;
    FOR_EACH (change, balance->grown) {
        now += change.now, before += change.before;
        if (!is_cheap(measure) || 10 * change.excess >= balance->grown.items[0].excess)
            growth_findings_add(&judge->growth.findings, judge->report, change);
    }
    const struct census_loop *loop = match.now->loop;
    const char *amounts = match.rounds
                              ? growth_text(measure, balance->now, balance->before, match.rounds)
                              : growth_text(measure, now, before, 0);
    judge->growth.summary =
        text_join(judge->growth.summary, "; ",
                  !match.rounds ? arena_format("a loop has %s", amounts)
                  : loop && !loop->is_step_loop
                      ? arena_format("%s, in the loop at %s:%u", amounts,
                                     source_short_path(loop->frame->file ? loop->frame->file
                                                                         : loop->frame->module),
                                     loop->frame->line)
                      : amounts);
}

static const char *why_not_comparable(const struct nest_matches *matches,
                                      const struct report *report) {
    bool has_found = false, has_work = false;
    FOR_EACH (match, matches->of_loops) {
        has_found |= match.now != NULL;
        if (match.now && !match.rounds)
            return "a loop of the baseline has no round after its warm-up, so the runs cannot be "
                   "compared";
    }
    FOR_EACH (total, report->run->apis)
        has_work |= total->api->class == CLASS_LAUNCH || total->api->class == CLASS_GRAPH_LAUNCH;
    return has_found || !has_work
               ? NULL
               : "none of the baseline's loops was found in this run, so the two cannot be "
                 "compared; if the program has changed that much, write the baseline anew";
}

/* Without its source, a side has all its calls in the inferred steps, whichever loop made them. */
static bool differ_in_sight(const struct nest_matches *matches, const struct balance rest[]) {
    bool has_other_loops = matches->of_loops.count > 1;
    for (size_t measure = 0; measure < MEASURES; measure++)
        has_other_loops |= rest[measure].grown.count > 0;
    FOR_EACH (match, matches->of_loops)
        if (has_other_loops && match.now && !match.old->name != !match.now->name)
            return true;
    return false;
}

typedef struct balance nest_balances[MEASURES];

/* One more wait or slow call is too many, unless another has gone. The rest get the tolerance. */
static void judge_measure(struct judge *judge, size_t measure, const struct nest_matches *matches,
                          nest_balances of_loops[], struct balance *rest) {
    double excess = rest->excess, vanished = fmin(rest->vanished, rest->excess),
           before = rest->before;
    for (size_t i = 0; i < matches->of_loops.count; i++) {
        excess += of_loops[i][measure].excess;
        vanished += of_loops[i][measure].vanished;
        before += of_loops[i][measure].before;
    }
    bool has_more = excess > vanished + 0.5;
    if (is_cheap(measure) ? rest->excess > vanished + rest->vanished + judge->tolerance * before
                          : has_more)
        report_growth(judge, measure, rest, matches->rest);
    FOR_EACH (match, matches->of_loops) {
        struct balance *balance = &of_loops[match_index][measure];
        if (is_cheap(measure) ? balance->now > (1 + judge->tolerance) * balance->before + 0.5
                              : has_more)
            report_growth(judge, measure, balance, match);
    }
}

static void judge_products(struct judge *judge, const struct nest_matches *matches) {
    struct product_limits limits = {.tolerance = judge->tolerance};
    FOR_EACH (matmul, judge->report->ledger.matmuls.list)
        limits.all_flops += matmul_flops(matmul);
    FOR_EACH (match, matches->of_loops)
        if (match.now && !is_set_up(judge, match))
            product_growth_add(&judge->growth.products, judge->report, match, limits);
    product_growth_add(&judge->growth.products, judge->report, matches->rest, limits);
}

struct total_growth total_growth_of(const struct report *report, struct nests old,
                                    double tolerance_percent) {
    static const size_t gravest_first[MEASURES] = {COUNT_COMPILE, COUNT_SYNC,   COUNT_ALLOC,
                                                   COUNT_QUERY,   COUNT_LAUNCH, COUNT_COPY,
                                                   MEASURE_BYTES};
    struct judge judge = {report, tolerance_percent / 100,
                          .growth = {.length_ratio = 1, .least_ratio = 1}};
    if (!(old.of_loops.count || old.knows_products) || report_is_of_files(report))
        return judge.growth;
    struct nest_matches matches = nests_match(old, report);
    if (!old.of_loops.count) {
        judge_products(&judge, &matches);
        return judge.growth;
    }
    if ((judge.growth.why_unable = why_not_comparable(&matches, report)))
        return judge.growth;
    nest_balances *of_loops = NEW_ARRAY(nest_balances, matches.of_loops.count), rest = {0};
    judge.work = matches.rest.now ? work_of(matches.rest.now) : 0;
    FOR_EACH (match, matches.of_loops)
        judge.work += match.now ? work_of(match.now) : 0;
    FOR_EACH (match, matches.of_loops)
        if (match.now && !is_set_up(&judge, match))
            weigh_nest(&judge, of_loops[match_index], match);
    if (matches.rest.old && matches.rest.now)
        weigh_rest(&judge, rest, &matches);
    for (size_t i = 0; i < MEASURES; i++)
        judge_measure(&judge, gravest_first[i], &matches, of_loops, &rest[gravest_first[i]]);
    if (old.knows_products)
        judge_products(&judge, &matches);
    if (judge.growth.summary && differ_in_sight(&matches, rest))
        judge.growth.why_unable =
            "the loops are known for only one of the two runs, so their counts cannot be compared; "
            "both need -g, or their Python source at hand";
    return judge.growth;
}
