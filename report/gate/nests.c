#include "gate/nests.h"

#include "base/amounts.h"
#include "gate/variation.h"
#include "profile/site_groups.h"

uint64_t nest_line_key(const struct nest_line *line) {
    return hash_text(
        hash_text(hash_text(2 * line->measure + line->is_inner, line->api), line->kernel),
        line->place.code);
}

/* What the calls of a site add to. */
struct placing {
    struct nest *nest;
    struct nest_line *lines[MEASURES];
    bool marks_rounds;
};

struct nest_line *nest_line_like(struct nest *nest, struct nest_line wanted) {
    struct nest_line *line = index_get(&nest->by_key, nest_line_key(&wanted));
    if (!line)
        LIST_ADD(nest->lines,
                 line = index_put(&nest->by_key, nest_line_key(&wanted),
                                  memcpy(NEW(struct nest_line), &wanted, sizeof wanted)));
    return line;
}

static struct line_place *place_of(struct nest *nest, struct nest_line *line,
                                   struct census_call *call) {
    uint64_t key = hash_mix((uintptr_t)line, hash_mix(frame_hash(trace_location(call->trace)),
                                                      call->caller ? frame_hash(call->caller) : 0));
    struct line_place *place = index_get(&nest->by_place, key);
    if (!place) {
        LIST_ADD(line->places, place = index_put(&nest->by_place, key, NEW(struct line_place)));
        *place = (struct line_place){call->line->function, call->around,
                                     .around_caller = call->around_caller};
    }
    if (index_add(&nest->by_place, hash_mix((uintptr_t)line, ~(uintptr_t)call))) {
        LIST_ADD(place->calls, call);
        LIST_ADD(line->calls, call);
    }
    return place;
}

static struct nest_line *add_to_line(struct nest *nest, struct census_call *call, size_t measure) {
    struct nest_line *line = nest_line_like(
        nest,
        (struct nest_line){measure, call->sites.items[0]->api->name, call->kernel, *call->line,
                           .is_inner = nest->loop && !census_is_directly_in(call, nest->loop)});
    place_of(nest, line, call)->total += less(call->totals[measure], call->starts[measure]);
    line->total += call->totals[measure];
    line->start += call->starts[measure];
    line->follows_clock |= call->follows_clock;
    raise_to(&line->most_of_one_stack, less(call->totals[measure], call->starts[measure]));
    return line;
}

static void tally(struct round_tally *ring, uint64_t round, uint64_t amount) {
    if (ring->round != round)
        ring->round = round, ring->in_round = 0, ring->rounds_hit++;
    ring->sum += (double)amount;
    ring->squares += (double)amount * (2 * (double)ring->in_round + (double)amount);
    ring->in_round += amount;
}

/* A nest's rounds in the ring of one process. */
struct passage {
    uint64_t rounds, begun;
    uint16_t thread;
};

static bool is_in_later_half(const struct passage *passage) {
    return 2 * passage->begun > passage->rounds;
}

/* Only whole rounds count, so the one that the last marking call begins is left out. */
static void tally_call(const struct placing *placing, struct passage *passage,
                       const struct call *call) {
    struct nest *nest = placing->nest;
    if (placing->marks_rounds) {
        nest->has_several_threads |= passage->begun && passage->thread != call->thread;
        passage->thread = call->thread;
        nest->ring_marks++;
        nest->ring_rounds += ++passage->begun < passage->rounds;
        nest->late_rounds += passage->begun < passage->rounds && is_in_later_half(passage);
    }
    for (size_t measure = 0; passage->begun && measure < MEASURES; measure++) {
        struct nest_line *line = placing->lines[measure];
        if (!line || !call_measure(call, measure))
            continue;
        line->ring.comes_late |= is_in_later_half(passage);
        if (passage->begun < passage->rounds) {
            tally(&line->ring, nest->ring_rounds, call_measure(call, measure));
            line->ring.late_sum +=
                is_in_later_half(passage) ? (double)call_measure(call, measure) : 0;
            if (!line->ring.schedule.is_irregular)
                schedule_check_add(&line->ring.schedule, nest->ring_rounds,
                                   call_measure(call, measure));
        }
    }
}

/* The ring shows how the counts vary from round to round. */
static void tally_ring(const struct report *report, const struct process *process,
                       const struct index *placings) {
    const struct steps *steps = run_steps_get(&report->steps, process);
    size_t steady = steps && steps_are_all_recent(steps)
                        ? steps->recent.items[census_warm_up(steps)].first_call
                        : 0;
    struct index passages = {0};
    process_take_turn(process);
    for (int has_counted = 0; has_counted < 2; has_counted++) {
        FOR_EACH (call, process->calls) {
            const struct placing *placing =
                call.kinds ? index_get(placings, hash_mix(0, (uintptr_t)call.site)) : NULL;
            if (!placing || (placing->nest->warm_up && call_index < steady))
                continue;
            uint64_t key = hash_mix(0, (uintptr_t)placing->nest);
            struct passage *passage = index_get(&passages, key);
            passage = passage ? passage : index_put(&passages, key, NEW(struct passage));
            if (has_counted)
                tally_call(placing, passage, &call);
            else
                passage->rounds += placing->marks_rounds;
        }
    }
}

/* One that comes once in each round, or the nearest to that. */
static const struct census_call *marker_of(const struct census_loop *loop) {
    const struct census_call *marker = NULL;
    uint64_t least = UINT64_MAX;
    FOR_EACH (call, loop->direct) {
        uint64_t calls = census_work(call->totals),
                 distance = less(calls, loop->rounds) + less(loop->rounds, calls);
        if (distance < least)
            marker = call, least = distance;
    }
    return marker;
}

struct nests nests_by(const struct report *report, census_calls calls, nest_chooser *choose,
                      const void *context) {
    struct nests nests = {.rest = NEW(struct nest)};
    struct index by_loop = {0}, placings = {0}, markers = {0};
    FOR_EACH (call, calls) {
        const struct census_loop *loop = choose(call, context);
        struct nest *nest = index_get(&by_loop, hash_mix(0, (uintptr_t)loop));
        if (!loop) {
            nest = nests.rest;
        } else if (!nest) {
            LIST_ADD(nests.of_loops,
                     nest = index_put(&by_loop, hash_mix(0, (uintptr_t)loop), NEW(struct nest)));
            const struct census_call *marker = marker_of(loop);
            *nest = (struct nest){loop->name, loop->rounds, loop->warm_up, .loop = loop,
                                  .processes = sites_by_process(marker->sites).count};
            index_add(&markers, hash_mix((uintptr_t)loop, (uintptr_t)marker));
        }
        struct placing *placing = NEW(struct placing);
        *placing = (struct placing){
            nest, .marks_rounds = index_get(&markers, hash_mix((uintptr_t)loop, (uintptr_t)call))};
        for (size_t measure = 0; measure < MEASURES; measure++)
            placing->lines[measure] =
                call->totals[measure] ? add_to_line(nest, call, measure) : NULL;
        for (size_t i = 0; loop && i < call->sites.count; i++)
            index_put(&placings, hash_mix(0, (uintptr_t)call->sites.items[i]), placing);
    }
    FOR_EACH (process, report->run->processes) {
        tally_ring(report, process, &placings);
        FOR_EACH (nest, nests.of_loops) {
            FOR_EACH (line, nest->lines)
                schedule_check_end(&line->ring.schedule, nest->earlier_rounds, nest->ring_rounds);
            nest->earlier_rounds = nest->ring_rounds;
        }
    }
    return nests;
}

/* The loop of the steps, or else the outermost that goes round ten times, or else three. */
static const struct census_loop *outermost_loop(const struct census_call *call,
                                                const void *context) {
    enum { MANY_ROUNDS = 10, FEW_ROUNDS = 3 };
    const struct census_loop *best = NULL;
    int best_rank = 0;
    (void)context;
    FOR_EACH (loop, call->loops) {
        uint64_t rounds = less(loop->rounds, loop->warm_up);
        int rank = rounds < 2           ? 0
                   : loop->is_step_loop ? 3
                                        : (rounds >= MANY_ROUNDS) + (rounds >= FEW_ROUNDS);
        if (rank > best_rank)
            best = loop, best_rank = rank;
    }
    return best;
}

static int lines_in_review_order(const void *left, const void *right) {
    const struct nest_line *a = *(struct nest_line *const *)left,
                           *b = *(struct nest_line *const *)right;
    int order = loop_name_order(&a->place, &b->place);
    return order                      ? order
           : a->measure != b->measure ? ORDER(a->measure, b->measure)
                                      : ORDER(nest_line_key(a), nest_line_key(b));
}

static int nests_in_review_order(const void *left, const void *right) {
    const struct nest *a = *(struct nest *const *)left, *b = *(struct nest *const *)right;
    int order =
        a->name && b->name ? loop_name_order(a->name, b->name) : ORDER(!!a->name, !!b->name);
    return order ? order : ORDER(a->rounds, b->rounds);
}

struct nests nests_of(const struct report *report) {
    struct nests nests = nests_by(report, census_of(report), outermost_loop, NULL);
    nests.knows_products = run_has_all_products(report->run);
    FOR_EACH (nest, nests.of_loops) {
        variation_settle(nest);
        if (nests.knows_products)
            nest->products = product_lines_of(nest, report->symbolizer);
        LIST_SORT(nest->lines, lines_in_review_order);
    }
    if (nests.knows_products)
        nests.rest->products = product_lines_of(nests.rest, report->symbolizer);
    LIST_SORT(nests.rest->lines, lines_in_review_order);
    LIST_SORT(nests.of_loops, nests_in_review_order);
    return nests;
}

static void add_to_window(struct nest *window, struct census_call *counted, const struct call *call,
                          bool is_late) {
    for (size_t measure = 0; measure < MEASURES; measure++) {
        uint64_t amount = call_measure(call, measure);
        if (!amount)
            continue;
        struct nest_line *line =
            nest_line_like(window, (struct nest_line){measure, "", "", .place = *counted->line});
        place_of(window, line, counted)->total += amount;
        line->total += amount;
        line->follows_clock |= counted->follows_clock;
        line->ring.comes_late |= is_late;
        tally(&line->ring, window->rounds, amount);
    }
}

struct nest *nest_of_window(const struct report *report) {
    struct nest *window = NEW(struct nest);
    struct index by_site = {0};
    census_calls calls = census_of(report);
    FOR_EACH (call, calls)
        FOR_EACH (site, call->sites)
            index_put(&by_site, hash_mix(0, (uintptr_t)site), call);
    FOR_EACH (steps, report->steps.of_loop) {
        process_take_turn(steps->process);
        for (size_t step = steps->first_steady; step < steps->recent.count; step++) {
            window->rounds++;
            for (size_t i = steps->recent.items[step].first_call;
                 i < steps->recent.items[step].end_call; i++) {
                const struct call *call = &steps->process->calls.items[i];
                struct census_call *counted =
                    call->kinds ? index_get(&by_site, hash_mix(0, (uintptr_t)call->site)) : NULL;
                if (counted)
                    add_to_window(window, counted, call,
                                  2 * step >= steps->first_steady + steps->recent.count - 1);
            }
        }
    }
    FOR_EACH (line, window->lines)
        line->start = line->ring.comes_late ? 0 : line->total;
    window->unseen_rounds = less(report->steps.summed_count, window->rounds);
    return window->rounds ? window : NULL;
}
