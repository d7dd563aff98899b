#include "gate/nest_matches.h"

#include <math.h>

#include "base/amounts.h"

/* What survives an edit: the API and the kernel, and mostly the text too. */
static uint64_t work_key(const char *api, const char *kernel, const char *code) {
    uint64_t key = hash_text(hash_text(0, api), kernel);
    return code ? hash_text(key, code) : key;
}

/* A key that very many calls have says little, and must not make the search quadratic. */
static struct index work_by_key(census_calls calls) {
    enum { MOST_ALIKE = 64 };
    struct index index = {0};
    FOR_EACH (call, calls) {
        const char *codes[] = {call->line->code, NULL};
        for (size_t i = 0; census_work(call->totals) && i < COUNT_OF(codes); i++) {
            uint64_t key = work_key(call->sites.items[0]->api->name, call->kernel, codes[i]);
            census_calls *alike = index_get(&index, key);
            alike = alike ? alike : index_put(&index, key, NEW(census_calls));
            if (alike->count < MOST_ALIKE || !i)
                LIST_ADD(*alike, call);
        }
    }
    return index;
}

static uint64_t name_votes(const struct loop_name *old, const struct loop_name *now) {
    return !old || !now ? old == now
                        : 2U * (strcmp(old->function, now->function) == 0) +
                              (strcmp(old->code, now->code) == 0);
}

/* Each line of work votes for the loops around its like, and more for one that holds it as the nest
 * did. Names and rounds only decide a tie. */
static const struct census_loop *likeliest_loop(const struct nest *old, const struct index *work,
                                                const struct index *taken) {
    enum { MOST_ALIKE = 256, WEAK = 8, STRONG = 128 };
    const struct census_loop *best = NULL;
    struct index votes = {0}, has_voted = {0};
    uint64_t most = 0;
    FOR_EACH (line, old->lines) {
        if (!measure_is_work(line->measure))
            continue;
        const census_calls *same =
            index_get(work, work_key(line->api, line->kernel, line->place.code));
        const census_calls *alike =
            same ? same : index_get(work, work_key(line->api, line->kernel, NULL));
        for (size_t i = 0; alike && i < alike->count && i < MOST_ALIKE; i++) {
            FOR_EACH (loop, alike->items[i]->loops) {
                uint64_t key = hash_mix(0, (uintptr_t)loop), *count = index_number(&votes, key);
                bool is_placed_alike =
                    census_is_directly_in(alike->items[i], loop) != line->is_inner;
                /* Without the text, a loop must look alike as a whole: the old one may be gone. */
                bool is_plausible = same || (loop->direct.count <= 2 * old->lines.count &&
                                             (is_placed_alike || line->is_inner));
                if (index_get(taken, key) || !loop->rounds ||
                    !(is_plausible || name_votes(old->name, loop->name)))
                    continue;
                *count +=
                    *count ? 0
                           : 2 * name_votes(old->name, loop->name) + (old->rounds == loop->rounds);
                *count += (same ? STRONG : WEAK) *
                          (uint64_t)(index_add(&has_voted, hash_mix(key, 2 * line_index)) +
                                     (is_placed_alike &&
                                      index_add(&has_voted, hash_mix(key, 2 * line_index + 1))));
                if (*count > most)
                    best = loop, most = *count;
            }
        }
    }
    return best;
}

static const struct census_loop *innermost_taken(const struct census_call *call,
                                                 const void *taken) {
    for (size_t i = call->loops.count; i--;)
        if (index_get(taken, hash_mix(0, (uintptr_t)call->loops.items[i])))
            return call->loops.items[i];
    return NULL;
}

/* The calls of kernels that the baseline lacks, by their API and text. */
static struct index new_kernels_in(const struct nest *old, const struct nest *now) {
    struct index known = {0}, calls = {0};
    FOR_EACH (line, old->lines)
        index_add(&known, nest_line_key(line));
    FOR_EACH (line, now->lines)
        if (*line->kernel && line->measure == COUNT_LAUNCH &&
            !index_get(&known, nest_line_key(line)))
            *index_number(&calls, work_key(line->api, "", line->place.code)) +=
                line->most_of_one_stack;
    return calls;
}

/* By the median of the units that are left, or else as the loop's own work shows. In some rounds a
 * library may choose another kernel for a unit, as for a last batch that is smaller. */
static double rounds_now(const struct nest *old, const struct nest *now) {
    struct index stand_ins = new_kernels_in(old, now);
    LIST(double) ratios = {0};
    double most = 0;
    FOR_EACH (line, old->lines) {
        const struct nest_line *same =
            line->unit ? index_get(&now->by_key, nest_line_key(line)) : NULL;
        if (!same)
            continue;
        uint64_t calls = same->most_of_one_stack,
                 others = *index_number(&stand_ins, work_key(line->api, "", line->place.code));
        LIST_ADD(ratios, (double)(calls + others) / (double)line->unit);
        most = fmax(most, (double)calls / (double)line->unit);
    }
    LIST_SORT(ratios, doubles_ascending);
    return ratios.count
               ? fmin(most, ratios.items[(ratios.count - 1) / 2]) * (double)nest_steady_rounds(old)
               : (double)less(now->rounds, now->warm_up);
}

static int most_lines_first(const void *left, const void *right) {
    return ORDER((*(struct nest *const *)right)->lines.count,
                 (*(struct nest *const *)left)->lines.count);
}

/* Steps are inferred, so the run's may be cut more coarsely or more finely than the baseline's.
 * Most lines then differ by one whole factor, which this returns; otherwise 1. */
static double steps_in_one(const struct nest *old, const struct nest *now) {
    enum { FEWEST_LINES = 3 };
    LIST(double) ratios = {0};
    FOR_EACH (line, old->lines) {
        const struct nest_line *same = index_get(&now->by_key, nest_line_key(line));
        if (same && line->total && line->measure != MEASURE_BYTES)
            LIST_ADD(ratios, (double)same->total / (double)now->rounds * (double)old->rounds /
                                 (double)line->total);
    }
    if (ratios.count < FEWEST_LINES)
        return 1;
    LIST_SORT(ratios, doubles_ascending);
    double low = ratios.items[(ratios.count - 1) / 4], median = ratios.items[ratios.count / 2];
    return low < 0.85 * median ? 1 : median >= 1 ? round(median) : 1 / round(1 / median);
}

static struct nest_matches window_match(const struct nest *old, const struct report *report) {
    struct nest_matches matches = {0};
    struct nest *now = nest_of_window(report);
    double factor = now ? steps_in_one(old, now) : 0;
    if (now)
        now->unseen_rounds = (uint64_t)(factor * (double)now->unseen_rounds);
    LIST_ADD(matches.of_loops,
             (struct nest_match){old, now, now ? factor * (double)now->rounds : 0});
    return matches;
}

struct nest_matches nests_match(struct nests old, const struct report *report) {
    if (old.of_loops.count && old.of_loops.items[0]->is_window)
        return window_match(old.of_loops.items[0], report);
    census_calls calls = census_of(report);
    struct index work = work_by_key(calls), taken = {0}, found = {0};
    nest_list by_size = {0};
    FOR_EACH (nest, old.of_loops)
        LIST_ADD(by_size, nest);
    LIST_SORT(by_size, most_lines_first);
    FOR_EACH (nest, by_size) {
        const struct census_loop *loop = likeliest_loop(nest, &work, &taken);
        if (loop)
            index_put(&taken, hash_mix(0, (uintptr_t)loop), nest);
    }
    struct nests now = nests_by(report, calls, innermost_taken, &taken);
    FOR_EACH (nest, now.of_loops)
        index_put(&found,
                  hash_mix(0, (uintptr_t)index_get(&taken, hash_mix(0, (uintptr_t)nest->loop))),
                  nest);
    struct nest_matches matches = {.rest = {old.rest, .now = now.rest}};
    FOR_EACH (nest, old.of_loops) {
        const struct nest *same = index_get(&found, hash_mix(0, (uintptr_t)nest));
        LIST_ADD(matches.of_loops,
                 (struct nest_match){nest, same, same ? rounds_now(nest, same) : 0});
    }
    return matches;
}
