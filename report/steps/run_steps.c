#include "steps/run_steps.h"

#include "base/progress.h"
#include "base/text.h"
#include "steps/markers.h"

static int busiest_first(const void *left, const void *right) {
    return ORDER(process_work_calls(*(const struct process *const *)right),
                 process_work_calls(*(const struct process *const *)left));
}

/* `measure` is MEASURES for the steps' time. */
static struct measure_summary summarise(const struct run_steps *all, size_t measure) {
    distribution values = {0};
    double sum = 0;
    FOR_EACH (steps, all->of_loop) {
        process_take_turn(steps->process);
        for (size_t i = steps->first_steady; i < steps->recent.count; i++) {
            const struct step *step = &steps->recent.items[i];
            uint64_t value = measure < MEASURES ? step->counts[measure] : step->ns;
            if (values.count && values.items[values.count - 1].ns == value)
                values.items[values.count - 1].count++;
            else
                LIST_ADD(values, (struct bin){value, 1});
            sum += (double)value;
        }
        distribution_settle(&values);
    }
    return (struct measure_summary){distribution_quantile(values, 0.5), values.items[0].ns,
                                    values.items[values.count - 1].ns,
                                    sum / (double)all->steady_count};
}

static void add_up(struct run_steps *all) {
    const struct steps *lead = all->of_loop.items[0];
    FOR_EACH (steps, all->of_loop) {
        all->summed_count += steps->count;
        all->steady_count += steps->recent.count - steps->first_steady;
        all->warm_up += steps->warm_up;
    }
    all->count = lead->process->rank >= 0 ? lead->count : all->summed_count;
    all->warm_up = lead->process->rank >= 0 ? lead->warm_up : all->warm_up;
    all->median_ns = summarise(all, MEASURES).median;
    for (size_t measure = 0; measure < MEASURES; measure++)
        all->per_step[measure] = summarise(all, measure);
}

static bool have_one_loop(const struct steps *one, const struct steps *other) {
    return !one->region == !other->region &&
           loop_names_agree(loop_name_of(one->loop, one->process),
                            loop_name_of(other->loop, other->process));
}

/* NULL unless there are several ranks that give work. The processes come by their ranks. */
static const struct index *markers_of_all_ranks(process_list processes) {
    struct index ranks = {0}, latest_ranks = {0}, counts = {0}, *shared = NEW(struct index);
    FOR_EACH (process, processes)
        if (process->rank >= 0 && process_work_calls(process))
            index_add(&ranks, hash_mix(0, (uint32_t)process->rank));
    if (ranks.map.count < 2)
        return NULL;
    FOR_EACH (process, processes) {
        process_take_turn(process);
        FOR_EACH (site, process->sites) {
            uint64_t key = marker_key(site), *latest = index_number(&latest_ranks, key),
                     own = (uint64_t)process->rank + 1;
            if (own > *latest && ++*index_number(&counts, key) == ranks.map.count)
                index_add(shared, key);
            *latest = own;
        }
    }
    return shared;
}

struct run_steps run_steps_of(const struct run *run, struct symbolizer *symbolizer,
                              struct step_wish wish) {
    struct run_steps all = {0};
    process_list processes = run_processes(run);
    wish.shared = markers_of_all_ranks(processes);
    LIST_SORT(processes, busiest_first);
    FOR_EACH (process, processes) {
        progress_show("finding the steps of process", process_index + 1, processes.count);
        process_take_turn(process);
        const struct steps *steps = steps_of(process, symbolizer, wish);
        if (!steps)
            continue;
        index_put(&all.by_process, hash_mix(0, (uintptr_t)process), (void *)steps);
        /* A worker that got few tasks must not take an inner loop for the step. */
        if (!all.of_loop.count && !wish.is_binding && !steps->region)
            wish = (struct step_wish){.loop = loop_name_of(steps->loop, process)};
        if (!all.of_loop.count && steps->marker && process->rank >= 0)
            wish.lead =
                memcpy(NEW(struct step_lead), &(struct step_lead){steps->marker, steps->loop},
                       sizeof(struct step_lead));
        if (!all.of_loop.count || have_one_loop(steps, all.of_loop.items[0]))
            LIST_ADD(all.of_loop, steps);
    }
    if (all.of_loop.count)
        add_up(&all);
    return all;
}

const char *region_unknown_message(const struct run *run, const char *name) {
    const char *nearest = strcmp(name, "step") != 0 ? "step" : NULL;
    FOR_EACH (process, run->processes)
        FOR_EACH (region, process->regions)
            if (strcmp(region->name, name) != 0 &&
                (!nearest || text_distance(name, region->name) <= text_distance(name, nearest)))
                nearest = region->name;
    return arena_format("the region '%s' was never entered%s", text_printable(name),
                        nearest ? arena_format("; did you mean '%s'?", text_printable(nearest))
                                : "");
}
