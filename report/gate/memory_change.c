#include "gate/memory_change.h"

#include <math.h>

#include "base/amounts.h"
#include "base/text.h"
#include "engine/price.h"

static bool is_past(const struct baseline *baseline, uint64_t now, uint64_t before) {
    return 100 * (double)now > (100 + baseline->tolerance_percent) * (double)before;
}

static bool is_still_there(const struct memory_lines *now, const struct memory_line *old) {
    FOR_EACH (line, now->lines)
        if (loop_names_agree(&line->place, &old->place))
            return true;
    return false;
}

/* A line that has gone may have been moved or edited. NULL for a new one. */
static const struct memory_line *line_before(const struct memory_lines *old,
                                             const struct memory_lines *now,
                                             struct loop_name place) {
    const struct memory_line *moved = NULL, *edited = NULL;
    FOR_EACH (line, old->lines) {
        if (loop_names_agree(&line->place, &place))
            return line;
        bool has_its_text = *place.code && strcmp(line->place.code, place.code) == 0;
        bool is_in_its_function = strcmp(line->place.function, place.function) == 0 &&
                                  strcmp(line->place.file, place.file) == 0;
        if ((has_its_text || is_in_its_function) && !is_still_there(now, line)) {
            const struct memory_line **best = has_its_text ? &moved : &edited;
            *best = *best && (*best)->most_bytes > line->most_bytes ? *best : line;
        }
    }
    return moved ? moved : edited;
}

/* A run that is shorter than the baseline's may end while a cache still fills, and a longer one
 * holds more of what already grew. */
static enum baseline_state state_of(const struct baseline *baseline, const struct memory_lines *now,
                                    const struct held_line *line) {
    enum { FAR_FASTER = 2 };
    const struct memory_line *old = line_before(baseline->memory, now, memory_line_place(line));
    if ((!held_line_leaks(line) && line->step_bytes < LEAK_STEP_BYTES) ||
        (old && !is_past(baseline, line->grown_bytes, old->most_bytes)))
        return BASELINE_KNOWN;
    if (!old || !old->may_go_on)
        return BASELINE_NEW;
    return old->step_bytes && line->step_bytes > FAR_FASTER * (double)old->step_bytes &&
                   held_line_leaks(line)
               ? BASELINE_GROWN
               : BASELINE_KNOWN;
}

/* A longer run meets larger inputs, and the more so the more they varied. So such a line has grown
 * only if its mean and its most have nearly doubled, or if it is far beyond all that its spread
 * could explain. */
static bool exceeds_chance(const struct held_line *line, const struct memory_line *before) {
    static const double FAR_MORE = 1.8;
    double mean_bytes = 0,
           spread = (double)before->most_bytes / fmax(1, (double)before->mean_bytes);
    FOR_EACH (holder, line->holders)
        mean_bytes += (double)holder->mean_bytes;
    double most_bytes = (double)(before->workers * before->most_bytes),
           held = (double)line->held.bytes;
    return (mean_bytes > FAR_MORE * (double)(before->workers * before->mean_bytes) &&
            held > FAR_MORE * most_bytes) ||
           held > 2 * spread * spread * most_bytes;
}

/* What no other data, length or GPU would have made smaller. A pool's size may follow the GPU's,
 * and what grows to the end has a rule of its own. `before` may be NULL. */
static uint64_t firm_bytes(const struct report *report, const struct held_line *line,
                           const struct memory_line *before) {
    const struct steps *steps = run_steps_get(&report->steps, line->space->process);
    uint64_t bytes = 0;
    FOR_EACH (holder, line->holders)
        if (!line->pool && trend_of(report->symbolizer, holder, steps).kind < TREND_SWELLS)
            bytes += holder->held[MOMENT_PEAK].bytes;
    bool is_excused = before && (before->may_go_on || ((before->varies || before->workers > 1) &&
                                                       !exceeds_chance(line, before)));
    return is_excused && bytes > before->peak_bytes ? before->peak_bytes : bytes;
}

struct risen_line {
    const struct held_line *now;
    uint64_t before_bytes, gain_bytes;
    bool is_new;
    bool is_beyond; /* all that it held in the baseline, and so not only at another moment's peak */
};

static int largest_gain_first(const void *left, const void *right) {
    const struct risen_line *a = left, *b = right;
    return a->is_beyond != b->is_beyond ? ORDER(b->is_beyond, a->is_beyond)
                                        : ORDER(b->gain_bytes, a->gain_bytes);
}

static struct finding *finding_for(struct risen_line line) {
    const struct space *space = line.now->space;
    struct finding *finding = finding_at(&step_growth, line.now->trace, space->process,
                                         arena_format("%s in %s", text_bytes(line.now->held.bytes),
                                                      text_amount(line.now->held.blocks, "block")));
    finding->headline = arena_format("this line holds %s at the peak of memory, up from %s",
                                     text_bytes(line.now->held.bytes),
                                     line.before_bytes ? text_bytes(line.before_bytes) : "none");
    finding->advice = "free this memory sooner, or hold less of it. If the change is meant, write "
                      "the baseline anew.";
    finding->baseline_state = line.is_new ? BASELINE_NEW : BASELINE_GROWN;
    finding->fails_gate = true;
    finding_price(finding, NATURE_BREACH, (struct gain){0});
    return finding;
}

static void judge_peak(struct memory_change *growth, const struct report *report,
                       const struct baseline *baseline, const struct memory_lines *now) {
    enum { LEAST_GAIN_BYTES = 1 << 20, MOST_NAMED = 5, SLIGHT_DIVISOR = 4 };
    const struct memory_lines *old = baseline->memory;
    LIST(struct risen_line) risen = {0};
    uint64_t firm = 0;
    FOR_EACH (line, report->memory.at_peak) {
        if (!line->trace)
            continue;
        const struct memory_line *before = line_before(old, now, memory_line_place(line));
        uint64_t bytes = firm_bytes(report, line, before),
                 before_bytes = before ? before->peak_bytes : 0;
        if (bytes > before_bytes &&
            suppressions_match(report->options.suppressions, &step_growth, line->trace, NULL))
            bytes = before_bytes;
        firm += bytes;
        if (bytes > before_bytes)
            LIST_ADD(risen, (struct risen_line){line, before_bytes, bytes - before_bytes, !before,
                                                !before || bytes > before->most_bytes});
    }
    if (!is_past(baseline, firm, old->peak_bytes) || firm < old->peak_bytes + LEAST_GAIN_BYTES)
        return;
    LIST_SORT(risen, largest_gain_first);
    FOR_EACH (line, risen)
        if (line_index < MOST_NAMED && line.is_beyond == risen.items[0].is_beyond &&
            line.gain_bytes >= risen.items[0].gain_bytes / SLIGHT_DIVISOR)
            LIST_ADD(growth->findings, finding_for(line));
    growth->summary = arena_format("memory peaks at %s, up from %s", text_bytes(now->peak_bytes),
                                   text_bytes(old->peak_bytes));
}

struct memory_change memory_change_of(struct report *report, const struct baseline *baseline) {
    struct memory_change growth = {0};
    const struct memory_lines *now = baseline->memory ? memory_lines_of(report) : NULL;
    if (baseline->memory && !now && baseline->memory->peak_bytes)
        growth.why_unable = "the baseline holds the GPU's memory, and this run's was not tracked";
    if (!now)
        return growth;
    FOR_EACH (finding, report->findings)
        if (finding->held)
            finding->baseline_state = state_of(baseline, now, finding->held);
    /* Fewer ranks each hold a larger part of what is shared out. */
    if (run_rank_count(report->run) >= baseline->ranks)
        judge_peak(&growth, report, baseline, now);
    else if (is_past(baseline, now->peak_bytes, baseline->memory->peak_bytes))
        LIST_ADD(
            report->coverage.hints,
            "the peak of memory is not judged, since the run has fewer ranks than the baseline");
    return growth;
}
