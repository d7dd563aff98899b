#include "gate/product_growth.h"

#include <math.h>

#include "base/text.h"
#include "costs/alignment.h"
#include "gate/line_findings.h"
#include "gate/product_pairs.h"

static const double SLIGHT_SHARE = 0.01;
enum { DEVIATIONS = 3 };

struct judge {
    struct product_growth *growth;
    const struct report *report;
    struct product_limits limits;
};

/* Some of the classes of some lines. */
struct amount {
    double calls, flops;
    const struct product_class *largest;
    site_list sites;
};

typedef bool class_test(const struct product_class *class, unsigned rank);

static bool is_any(const struct product_class *class, unsigned rank) {
    (void)class, (void)rank;
    return true;
}

static bool is_as_slow(const struct product_class *class, unsigned rank) {
    return arithmetic_rank(class->type) <= rank;
}

static bool is_odd(const struct product_class *class, unsigned rank) {
    (void)rank;
    return class->is_odd;
}

/* In fp32 and fp64, alignment is not followed, so such products may have had none. */
static bool may_be_odd(const struct product_class *class, unsigned rank) {
    return class->is_odd || is_as_slow(class, rank);
}

static struct amount amount_of(product_lines lines, class_test *test, unsigned rank) {
    struct amount amount = {0};
    FOR_EACH (line, lines) {
        FOR_EACH (class, line->classes) {
            if (!test(class, rank))
                continue;
            amount.calls += class->calls, amount.flops += class->flops;
            if (!amount.largest || class->flops > amount.largest->flops)
                amount.largest = class, amount.sites = class->sites;
        }
    }
    return amount;
}

/* NULL if it is suppressed, or the line has such a finding already. */
static struct finding *product_finding(struct judge *judge, const struct rule *rule,
                                       site_list sites) {
    struct analysed_run run = report_analysed_run(judge->report);
    const struct trace *trace = trace_of(run.symbolizer, sites.items[0]->stack);
    const struct frame *line = trace_location(trace), *caller = trace_caller(trace);
    if (suppressions_match_site(&run, rule, sites.items[0], NULL) ||
        !index_add(&judge->growth->named, hash_mix((uintptr_t)rule, frame_hash(line))))
        return NULL;
    struct finding *finding = line_finding(judge->report, rule, sites);
    finding->baseline_state = BASELINE_GROWN;
    if (!finding->callers.count && caller)
        LIST_ADD(finding->callers, (struct caller){caller, finding->calls, finding->total_ns});
    LIST_ADD(judge->growth->findings, finding);
    return finding;
}

static void sum_up(struct judge *judge, const char *text) {
    if (index_add(&judge->growth->named, hash_text(0, text)))
        judge->growth->summary = text_join(judge->growth->summary, "; ", text);
}

/* Where the baseline had such products too, the data may shift their share of the FLOPs, and
 * branches that of the calls. A change of the code shifts both. */
static bool has_spread(const struct judge *judge, const struct product_pair *pair,
                       struct amount before, struct amount now) {
    struct amount all_before = amount_of(pair->old, is_any, 0),
                  all_now = amount_of(pair->now, is_any, 0);
    if (!all_before.flops || !now.flops || now.flops < SLIGHT_SHARE * judge->limits.all_flops)
        return false;
    double pooled = (before.calls + now.calls) / (all_before.calls + all_now.calls);
    double chance = DEVIATIONS * sqrt(fmax(0, pooled * (1 - pooled)) *
                                      (1 / all_before.calls + 1 / all_now.calls));
    return !before.calls ||
           (now.calls / all_now.calls >
                before.calls / all_before.calls + fmax(judge->limits.tolerance, chance) &&
            now.flops / all_now.flops > before.flops / all_before.flops + judge->limits.tolerance);
}

static bool is_faster(const struct product_class *class, unsigned rank) {
    return !is_as_slow(class, rank);
}

static bool judge_types(struct judge *judge, const struct product_pair *pair) {
    for (unsigned rank = 0; rank < MATH_TYPES; rank++) {
        struct amount now = amount_of(pair->now, is_as_slow, rank),
                      faster = amount_of(pair->old, is_faster, rank);
        if (!faster.largest || !now.largest ||
            !has_spread(judge, pair, amount_of(pair->old, is_as_slow, rank), now))
            continue;
        const char *from = arithmetic_names[faster.largest->type],
                   *to = arithmetic_names[now.largest->type];
        struct finding *finding = product_finding(judge, &slower_matmul, now.sites);
        if (!finding)
            return true;
        finding->headline =
            arena_format("the products at this line are in %s, and were in %s", to, from);
        finding->evidence =
            arena_format("the largest is %s", product_shape_text(now.largest->largest));
        finding->advice = arena_format(
            "bring back %s: %s. If the change is meant, write the baseline anew.", from,
            faster.largest->type == MATH_TF32 && now.largest->type == MATH_FP32
                ? "TF32 is no longer allowed, as by torch.set_float32_matmul_precision() or "
                  "cublasSetMathMode()"
                : "look for a cast of an operand, or for code that has left autocast");
        sum_up(judge, arena_format("products have fallen from %s to %s", from, to));
        return true;
    }
    return false;
}

static void judge_alignment(struct judge *judge, const struct product_pair *pair) {
    struct amount now = amount_of(pair->now, is_odd, 0);
    now.flops = 0;
    FOR_EACH (line, pair->now)
        FOR_EACH (class, line->classes)
            now.flops += class->fixed_odd_flops;
    struct amount unfollowed = amount_of(pair->now, is_as_slow, MATH_FP32);
    struct amount doubtful = {now.calls + unfollowed.calls, .flops = now.flops + unfollowed.flops};
    struct finding *finding =
        now.flops && now.flops >= SLIGHT_SHARE * judge->limits.all_flops &&
                has_spread(judge, pair, amount_of(pair->old, may_be_odd, MATH_FP32), doubtful)
            ? product_finding(judge, &slower_matmul, now.sites)
            : NULL;
    if (!finding)
        return;
    const struct product *product = now.largest->largest;
    const char *padding = odd_sizes_padding_text(product_odd_sizes(product));
    finding->headline = "the products at this line have lost their alignment";
    finding->evidence = arena_format("the largest is %s in %s", product_shape_text(product),
                                     arithmetic_names[now.largest->type]);
    finding->advice = arena_format(
        "%s. If the change is meant, write the baseline anew.",
        padding ? arena_format("pad %s", padding)
                : "let each matrix and each of its rows begin at a multiple of 16 bytes");
    sum_up(judge, "products have lost their alignment");
}

/* In one round. */
struct change_of_flops {
    const struct product_pair *pair;
    double before, now, slack;
};

static void add_drift(struct product_line *all, const struct product_line *line) {
    all->grows |= line->grows, all->shrinks |= line->shrinks, all->restarts |= line->restarts;
}

static struct change_of_flops change_of(const struct product_pair *pair, struct nest_match match) {
    double old_rounds = (double)nest_steady_rounds(match.old), old_spread = 0, spread = 0;
    struct change_of_flops change = {pair, amount_of(pair->old, is_any, 0).flops / old_rounds,
                                     .now = amount_of(pair->now, is_any, 0).flops / match.rounds};
    struct product_line both = {0};
    FOR_EACH (line, pair->old)
        old_spread += line->spread, both.start_flops += line->start_flops, add_drift(&both, line);
    FOR_EACH (line, pair->now)
        spread += line->spread, add_drift(&both, line);
    /* A short baseline may not have shown how its sizes vary, and a few long inputs raise the
     * spread as much as the mean. */
    spread = fmax(old_spread, spread);
    change.slack = DEVIATIONS * spread * sqrt(1 / old_rounds + 1 / match.rounds);
    /* What came only at first may come round again in a longer run, as an evaluation does. */
    double longer = match.rounds / old_rounds;
    change.slack += longer > 1 ? both.start_flops * (1 / old_rounds + 1 / match.rounds) : 0;
    /* Attention over all earlier tokens grows with the square of their number. */
    double reach = both.grows && longer > 1 ? longer : both.shrinks && longer < 1 ? 1 / longer : 1;
    change.slack =
        both.restarts ? INFINITY : (change.before + change.slack) * reach * reach - change.before;
    return change;
}

static void name_flops(struct judge *judge, struct change_of_flops change) {
    struct amount now = amount_of(change.pair->now, is_any, 0);
    struct finding *finding = product_finding(judge, &step_growth, now.sites);
    if (!finding)
        return;
    finding->baseline_state = change.before ? BASELINE_GROWN : BASELINE_NEW;
    finding->headline =
        arena_format("the products at this line do %s a step, up from %s", text_flops(change.now),
                     change.before ? text_flops(change.before) : "none");
    finding->evidence = arena_format("the largest is %s", product_shape_text(now.largest->largest));
    finding->advice = "undo the change here, or where these sizes are set. If the change is meant, "
                      "write the baseline anew.";
}

static bool is_suppressed(const struct judge *judge, const struct product_pair *pair) {
    struct analysed_run run = report_analysed_run(judge->report);
    site_list sites = amount_of(pair->now, is_any, 0).sites;
    return sites.count && suppressions_match_site(&run, &step_growth, sites.items[0], NULL);
}

/* A line that differs by no more than chance counts as unchanged. */
static void judge_flops(struct judge *judge, product_pairs pairs, struct nest_match match) {
    LIST(struct change_of_flops) grown = {0};
    double before = 0, now = 0, most = 0;
    FOR_EACH (pair, pairs) {
        struct change_of_flops change = change_of(pair, match);
        bool differs =
            fabs(change.now - change.before) > change.slack && !is_suppressed(judge, pair);
        before += change.before;
        now += differs ? change.now : change.before;
        if (differs && change.now > change.before)
            LIST_ADD(grown, change);
        most = fmax(most, differs ? change.now - change.before : 0);
    }
    if (now <= (1 + judge->limits.tolerance) * before * (1 + 1e-5) ||
        (now - before) * match.rounds < SLIGHT_SHARE * judge->limits.all_flops)
        return;
    FOR_EACH (change, grown)
        if (10 * (change.now - change.before) >= most)
            name_flops(judge, change);
    sum_up(judge, arena_format("%s a step, up from %s", text_flops(now),
                               before ? text_flops(before) : "none"));
}

void product_growth_add(struct product_growth *growth, const struct report *report,
                        struct nest_match match, struct product_limits limits) {
    struct judge judge = {growth, report, limits};
    product_pairs pairs =
        product_pairs_of(match.old->products, product_lines_of(match.now, report->symbolizer));
    FOR_EACH (pair, pairs)
        if (!judge_types(&judge, pair))
            judge_alignment(&judge, pair);
    if (match.rounds && match.old->products.count)
        judge_flops(&judge, pairs, match);
}
