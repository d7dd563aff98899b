#include "gate/step_growth.h"

#include "base/text.h"
#include "gate/baseline.h"
#include "gate/line_findings.h"
#include "rules/sync_advice.h"

/* A line that comes more rarely than this may have been there without showing in the baseline. */
static bool would_have_shown(const struct stored_line *line, const struct step_baseline *old) {
    return line->share_of_steps * (double)old->steady_count >= 2 * (double)old->processes ||
           line->share_of_steps > 0.5;
}

/* Where the count was steady, one more wait or slow call is too many. Launches and copies are cheap
 * each, and get the tolerance, as does any count that varied. */
static double allowed_share(size_t measure, struct measure_summary old, double tolerance_percent) {
    bool is_cheap = measure == COUNT_LAUNCH || measure == COUNT_COPY || measure == MEASURE_BYTES;
    return is_cheap || old.least < old.median || tolerance_percent > DEFAULT_TOLERANCE_PERCENT
               ? tolerance_percent / 100
               : 0;
}

/* The median shows what is new in every step. The mean shows what is new in some steps, or on some
 * ranks; it depends a little on where each run began and ended. */
static bool has_grown(size_t measure, const struct step_baseline *now,
                      const struct step_baseline *old, double tolerance_percent) {
    static const double LEAST_GROWTH = 0.1;
    struct measure_summary before = old->per_step[measure], after = now->per_step[measure];
    double factor = 1 + allowed_share(measure, before, tolerance_percent), mean = 0;
    if ((double)after.median > factor * (double)before.median &&
        (after.least > before.median || after.mean > factor * before.mean + LEAST_GROWTH))
        return true;
    FOR_EACH (line, now->lines)
        mean += line->measure == measure && would_have_shown(line, old) ? line->per_step : 0;
    double ends = (double)now->processes / (double)now->steady_count +
                  (double)old->processes / (double)old->steady_count;
    return mean > factor * before.mean + LEAST_GROWTH + (double)(after.most - after.least) * ends;
}

struct grown_line {
    const struct stored_line *line;
    double before;
    bool is_whole_function;
};

typedef LIST(struct grown_line) grown_list;

static double growth_of(struct grown_line grown) {
    return grown.line->per_step - grown.before;
}

static int largest_first(const void *left, const void *right) {
    return ORDER(growth_of(*(const struct grown_line *)right),
                 growth_of(*(const struct grown_line *)left));
}

static uint64_t function_key(const struct stored_line *line) {
    struct stored_line any = *line;
    any.code = "";
    return stored_line_key(&any);
}

/* Lines are paired by their text. Where one side lacks that, because its file has been edited
 * since, only whole functions can be compared. */
static uint64_t pairing_key(const struct index *textless, const struct stored_line *line) {
    return index_get(textless, function_key(line)) ? function_key(line) : stored_line_key(line);
}

static void note_textless(struct index *textless, const struct step_baseline *steps) {
    FOR_EACH (line, steps->lines)
        if (!*line->code)
            index_put(textless, function_key(line), line);
}

static void join_line(struct grown_line *pair, const struct stored_line *line) {
    struct stored_line *both = memcpy(NEW(struct stored_line), line, sizeof *line);
    both->per_step += pair->line->per_step;
    both->sites = (site_list){0};
    FOR_EACH (site, pair->line->sites)
        LIST_ADD(both->sites, site);
    FOR_EACH (site, line->sites)
        LIST_ADD(both->sites, site);
    *pair = (struct grown_line){both, .is_whole_function = true};
}

static grown_list paired_lines(size_t measure, const struct step_baseline *now,
                               const struct step_baseline *old) {
    struct index textless = {0}, by_key = {0};
    note_textless(&textless, now);
    note_textless(&textless, old);
    LIST(struct grown_line *) pairs = {0};
    FOR_EACH (line, now->lines) {
        if (line->measure != measure)
            continue;
        struct grown_line *pair = index_get(&by_key, pairing_key(&textless, line));
        if (pair) {
            join_line(pair, line);
        } else {
            LIST_ADD(pairs, pair = index_put(&by_key, pairing_key(&textless, line),
                                             NEW(struct grown_line)));
            pair->line = line;
        }
    }
    FOR_EACH (line, old->lines) {
        struct grown_line *pair = index_get(&by_key, pairing_key(&textless, line));
        if (pair)
            pair->before += line->per_step;
    }
    grown_list grown = {0};
    FOR_EACH (pair, pairs)
        LIST_ADD(grown, *pair);
    return grown;
}

/* Those with a tenth or more of the largest growth. */
static grown_list grown_lines(size_t measure, const struct step_baseline *now,
                              const struct step_baseline *old) {
    grown_list grown = paired_lines(measure, now, old);
    LIST_SORT(grown, largest_first);
    while (grown.count > 1 &&
           (10 * growth_of(grown.items[grown.count - 1]) < growth_of(grown.items[0]) ||
            growth_of(grown.items[grown.count - 1]) <= 0))
        grown.count--;
    return grown;
}

static void add_finding(struct step_growth *growth, struct index *by_line,
                        const struct report *report, struct grown_line grown) {
    const struct stored_line *line = grown.line;
    struct stored_line place = *line;
    place.measure = 0;
    struct finding *finding = index_get(by_line, stored_line_key(&place));
    const char *change = arena_format(
        "%s a step, %s", measure_text(line->measure, line->per_step),
        grown.before ? arena_format("up from %s", measure_text(line->measure, grown.before))
                     : "up from none");
    if (finding) {
        finding->evidence = text_join(finding->evidence, "; ", arena_format("also %s", change));
        return;
    }
    finding = index_put(by_line, stored_line_key(&place),
                        line_finding(report, &step_growth, line->sites));
    finding->headline =
        arena_format("this %s makes %s", grown.is_whole_function ? "function" : "line", change);
    finding->baseline_state = grown.before ? BASELINE_GROWN : BASELINE_NEW;
    finding->baseline_calls =
        (uint64_t)((double)finding->calls * grown.before / line->per_step + 0.5);
    finding->advice =
        arena_format("%s If the change is meant, write the baseline anew.",
                     line->measure == COUNT_SYNC ? sync_advice(finding) : "undo the change here.");
    LIST_ADD(growth->findings, finding);
}

struct step_growth step_growth_of(const struct report *report, const struct step_baseline *now,
                                  const struct step_baseline *old, double tolerance_percent) {
    static const size_t gravest_first[MEASURES] = {COUNT_COMPILE, COUNT_SYNC,   COUNT_ALLOC,
                                                   COUNT_QUERY,   COUNT_LAUNCH, COUNT_COPY,
                                                   MEASURE_BYTES};
    struct step_growth growth = {0};
    struct index by_line = {0};
    for (size_t i = 0; i < MEASURES; i++) {
        size_t measure = gravest_first[i];
        if (!has_grown(measure, now, old, tolerance_percent))
            continue;
        growth.summary =
            text_join(growth.summary, "; ",
                      arena_format("%s a step, up from %s",
                                   measure_text(measure, now->per_step[measure].mean),
                                   measure_text(measure, old->per_step[measure].mean)));
        grown_list lines = grown_lines(measure, now, old);
        FOR_EACH (grown, lines)
            add_finding(&growth, &by_line, report, grown);
    }
    return growth;
}
