#include "gate/memory_lines.h"

#include <math.h>

#include "base/amounts.h"
#include "base/json_values.h"
#include "gate/loop_names.h"

struct loop_name memory_line_place(const struct held_line *line) {
    return *loop_name_of(trace_location(line->trace->unrefined), line->space->process);
}

static uint64_t place_key(struct loop_name place) {
    return hash_text(hash_text(hash_text(0, place.file), place.function), place.code);
}

/* The most threads that run the same code. Of very many, only some will run at once. */
static uint64_t workers_in(const struct process *process) {
    enum { MOST_AT_ONCE = 16 };
    uint64_t workers = 1;
    FOR_EACH (site, process->sites)
        raise_to(&workers, site_work_calls(site) ? site->threads : 0);
    return workers < MOST_AT_ONCE ? workers : MOST_AT_ONCE;
}

/* Of several devices and processes, the one with most at a line speaks for it. */
static void add_space(struct memory_lines *all, struct index *by_place, const struct report *report,
                      const struct space *space) {
    struct memory_lines own = {0};
    struct index own_by_place = {0};
    const struct steps *steps = run_steps_get(&report->steps, space->process);
    uint64_t workers = workers_in(space->process);
    FOR_EACH (holder, space->holders) {
        if (!holder->stack || !holder->most_bytes)
            continue;
        struct held_line held = held_line_of(report->symbolizer, holder);
        struct loop_name place = memory_line_place(&held);
        struct memory_line *line = index_get(&own_by_place, place_key(place));
        if (!line)
            LIST_ADD(own.lines,
                     line = index_put(&own_by_place, place_key(place), NEW(struct memory_line)));
        struct trend trend = trend_of(report->symbolizer, holder, steps);
        line->place = place;
        line->peak_bytes += holder->held[MOMENT_PEAK].bytes;
        line->most_bytes += holder->most_bytes;
        line->mean_bytes += holder->mean_bytes;
        line->may_go_on |= trend.may_go_on;
        line->varies |= holder_varies(holder, steps);
        raise_to(&line->workers, !trend.has_piled_up && holder->allocations > 1 ? workers : 1);
        line->step_bytes += (uint64_t)llround(trend.step_bytes);
    }
    FOR_EACH (line, own.lines) {
        struct memory_line *known = index_get(by_place, place_key(line->place));
        if (!known)
            LIST_ADD(all->lines, known = index_put(by_place, place_key(line->place), line));
        raise_to(&known->peak_bytes, line->peak_bytes);
        raise_to(&known->most_bytes, line->most_bytes);
        raise_to(&known->mean_bytes, line->mean_bytes);
        raise_to(&known->workers, line->workers);
        raise_to(&known->step_bytes, line->step_bytes);
        known->may_go_on |= line->may_go_on;
        known->varies |= line->varies;
    }
}

static int in_source_order(const void *left, const void *right) {
    return loop_name_order(&(*(struct memory_line *const *)left)->place,
                           &(*(struct memory_line *const *)right)->place);
}

const struct memory_lines *memory_lines_of(const struct report *report) {
    enum { SLIGHT_DIVISOR = 1000 };
    if (!run_tracks_memory(report->run))
        return NULL;
    struct memory_lines all = {0}, *kept = NEW(struct memory_lines);
    struct index by_place = {0};
    FOR_EACH (space, report->memory.spaces) {
        raise_to(&kept->peak_bytes, space_peak_bytes(space));
        add_space(&all, &by_place, report, space);
    }
    FOR_EACH (line, all.lines)
        if (line->may_go_on || line->most_bytes >= kept->peak_bytes / SLIGHT_DIVISOR)
            LIST_ADD(kept->lines, line);
    LIST_SORT(kept->lines, in_source_order);
    return kept;
}

json_t *memory_lines_json(const struct memory_lines *memory) {
    json_t *lines = json_array();
    FOR_EACH (line, memory->lines) {
        json_t *object = loop_name_json(&line->place);
        json_object_update_new(
            object,
            json_pack("{so so so so sb sb so}", "at_peak", json_count(line->peak_bytes), "most",
                      json_count(line->most_bytes), "mean", json_count(line->mean_bytes), "workers",
                      json_count(line->workers), "rises", line->may_go_on, "varies", line->varies,
                      "per_step", json_count(line->step_bytes)));
        json_array_append_new(lines, object);
    }
    return json_pack("{so so}", "peak_bytes", json_count(memory->peak_bytes), "lines", lines);
}

static const char *parse_line(struct memory_line *line, json_t *object) {
    json_int_t peak, most, mean, workers, step;
    int may_go_on, varies;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{sI sI sI sI sb sb sI}", "at_peak", &peak, "most", &most,
                       "mean", &mean, "workers", &workers, "rises", &may_go_on, "varies", &varies,
                       "per_step", &step) != 0)
        return arena_string(error.text);
    *line = (struct memory_line){.peak_bytes = (uint64_t)peak,
                                 .most_bytes = (uint64_t)most,
                                 .mean_bytes = (uint64_t)mean,
                                 .workers = (uint64_t)workers,
                                 .may_go_on = may_go_on,
                                 .varies = varies,
                                 .step_bytes = (uint64_t)step};
    return peak < 0 || most < 0 || mean < 0 || workers < 0 || step < 0
               ? "an amount is negative"
               : loop_name_parse(&line->place, object);
}

const char *memory_lines_parse(struct memory_lines *memory, json_t *object) {
    json_int_t peak;
    json_t *lines, *item;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{sI so}", "peak_bytes", &peak, "lines", &lines) != 0)
        return arena_string(error.text);
    if (peak < 0 || !json_is_array(lines))
        return peak < 0 ? "\"peak_bytes\" is negative" : "\"lines\" must be a list";
    memory->peak_bytes = (uint64_t)peak;
    size_t index;
    json_array_foreach(lines, index, item) {
        struct memory_line *line = NEW(struct memory_line);
        const char *problem = parse_line(line, item);
        if (problem)
            return arena_format("line %zu: %s", index + 1, problem);
        LIST_ADD(memory->lines, line);
    }
    return NULL;
}
