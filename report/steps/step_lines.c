#include "steps/run_steps.h"

struct tally {
    struct step_line line;
    uint64_t sum, steps, late_steps;
    const struct step *latest;
};

struct tallies {
    LIST(struct tally *) list;
    struct index by_site, by_line;
    struct symbolizer *symbolizer;
};

static struct tally *tally_for(struct tallies *tallies, const struct site *site, size_t measure) {
    struct tally *tally = index_get(&tallies->by_site, hash_mix((uintptr_t)site, measure));
    if (tally)
        return tally;
    const struct frame *frame =
        trace_location(trace_of(tallies->symbolizer, site->stack)->unrefined);
    uint64_t key = hash_mix(frame_hash(frame), measure);
    if (!(tally = index_get(&tallies->by_line, key))) {
        LIST_ADD(tallies->list, tally = index_put(&tallies->by_line, key, NEW(struct tally)));
        tally->line = (struct step_line){.measure = measure, .frame = frame};
    }
    LIST_ADD(tally->line.sites, site);
    return index_put(&tallies->by_site, hash_mix((uintptr_t)site, measure), tally);
}

static void add_step(struct tallies *tallies, const struct process *process,
                     const struct step *step, bool is_late) {
    for (const struct call *call = process->calls.items + step->first_call;
         call < process->calls.items + step->end_call; call++) {
        for (size_t measure = 0; call->kinds && measure < MEASURES; measure++) {
            if (!call_measure(call, measure))
                continue;
            struct tally *tally = tally_for(tallies, call->site, measure);
            tally->sum += call_measure(call, measure);
            tally->steps += tally->latest != step;
            tally->late_steps += tally->latest != step && is_late;
            tally->latest = step;
        }
    }
}

step_line_list run_steps_lines(const struct run_steps *all, struct symbolizer *symbolizer) {
    enum { FEWEST_STEPS = 4 };
    struct tallies tallies = {.symbolizer = symbolizer};
    FOR_EACH (steps, all->of_loop) {
        process_take_turn(steps->process);
        for (size_t i = steps->first_steady; i < steps->recent.count; i++)
            add_step(&tallies, steps->process, &steps->recent.items[i],
                     2 * i >= steps->first_steady + steps->recent.count);
    }
    step_line_list lines = {0};
    FOR_EACH (tally, tallies.list) {
        bool keeps_coming = 2 * tally->steps > all->steady_count ||
                            (tally->steps >= FEWEST_STEPS && 3 * tally->late_steps >= tally->steps);
        tally->line.per_step = (double)tally->sum / (double)all->steady_count;
        tally->line.share_of_steps =
            keeps_coming ? (double)tally->steps / (double)all->steady_count : 0;
        LIST_ADD(lines, &tally->line);
    }
    return lines;
}

struct index run_steps_site_calls(const struct run_steps *all) {
    struct index by_site = {0};
    FOR_EACH (steps, all->of_loop) {
        process_take_turn(steps->process);
        size_t end = steps->recent.items[steps->recent.count - 1].end_call;
        for (size_t i = steps->recent.items[steps->first_steady].first_call; i < end; i++)
            ++*index_number(&by_site, hash_mix(0, (uintptr_t)steps->process->calls.items[i].site));
    }
    return by_site;
}
