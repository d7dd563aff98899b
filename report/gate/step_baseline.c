#include "gate/step_baseline.h"

#include "base/json_values.h"
#include "base/text.h"

uint64_t stored_line_key(const struct stored_line *line) {
    return hash_text(hash_text(hash_text(line->measure, line->file), line->function), line->code);
}

static int in_review_order(const void *left, const void *right) {
    const struct stored_line *a = *(struct stored_line *const *)left,
                             *b = *(struct stored_line *const *)right;
    int order = strcmp(a->file, b->file);
    order = order ? order : strcmp(a->function, b->function);
    order = order ? order : strcmp(a->code, b->code);
    return order ? order : ORDER(a->measure, b->measure);
}

/* Lines with the same text in one function are one. */
static void add_lines(struct step_baseline *steps, const struct report *report) {
    struct index by_key = {0};
    step_line_list lines = run_steps_lines(&report->steps, report->symbolizer);
    FOR_EACH (line, lines) {
        const struct loop_name *name = loop_name_of(line->frame, line->sites.items[0]->process);
        struct stored_line wanted = {.measure = line->measure,
                                     .file = name->file,
                                     .function = name->function,
                                     .code = name->code};
        struct stored_line *stored = index_get(&by_key, stored_line_key(&wanted));
        if (!stored) {
            stored = memcpy(NEW(struct stored_line), &wanted, sizeof wanted);
            LIST_ADD(steps->lines, index_put(&by_key, stored_line_key(stored), stored));
        }
        stored->per_step += line->per_step;
        if (line->share_of_steps > stored->share_of_steps)
            stored->share_of_steps = line->share_of_steps;
        FOR_EACH (site, line->sites)
            LIST_ADD(stored->sites, site);
    }
    LIST_SORT(steps->lines, in_review_order);
}

const struct step_baseline *step_baseline_of(const struct report *report) {
    const struct run_steps *all = &report->steps;
    if (!all->of_loop.count)
        return NULL;
    const struct steps *lead = all->of_loop.items[0];
    struct step_baseline *steps = NEW(struct step_baseline);
    *steps = (struct step_baseline){.loop = loop_name_of(lead->loop, lead->process),
                                    .region = lead->region ? lead->region->name : NULL,
                                    .count = all->summed_count,
                                    .processes = all->of_loop.count,
                                    .steady_count = all->steady_count};
    memcpy(steps->per_step, all->per_step, sizeof steps->per_step);
    add_lines(steps, report);
    return steps;
}

struct step_wish step_baseline_wish(const struct step_baseline *steps) {
    return steps ? (struct step_wish){.region = steps->region, .loop = steps->loop}
                 : (struct step_wish){0};
}

json_t *json_rate(double rate) {
    uint64_t thousandths = (uint64_t)(1000 * rate + 0.5);
    return thousandths % 1000 ? json_real((double)thousandths / 1000)
                              : json_count(thousandths / 1000);
}

json_t *step_baseline_json(const struct step_baseline *steps) {
    if (!steps)
        return json_null();
    json_t *per_step = json_object(), *lines = json_array();
    for (size_t i = 0; i < MEASURES; i++) {
        struct measure_summary summary = steps->per_step[i];
        json_object_set_new(per_step, measure_names[i],
                            json_pack("{so so so so}", "median", json_count(summary.median), "mean",
                                      json_rate(summary.mean), "least", json_count(summary.least),
                                      "most", json_count(summary.most)));
    }
    FOR_EACH (line, steps->lines)
        json_array_append_new(
            lines, json_pack("{so so so ss so}", "file", json_text(line->file), "function",
                             json_text(line->function), "code", json_text(line->code), "kind",
                             measure_names[line->measure], "per_step", json_rate(line->per_step)));
    const struct loop_name *name = steps->loop;
    json_t *loop = name ? json_pack("{so so so}", "file", json_text(name->file), "function",
                                    json_text(name->function), "code", json_text(name->code))
                        : json_null();
    return json_pack("{so so so so so so so}", "loop", loop, "region", json_text(steps->region),
                     "count", json_count(steps->count), "processes", json_count(steps->processes),
                     "steady", json_count(steps->steady_count), "per_step", per_step, "lines",
                     lines);
}

const char *loop_name_parse(struct loop_name *name, json_t *object) {
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{ss ss ss}", "file", &name->file, "function",
                       &name->function, "code", &name->code) != 0)
        return arena_string(error.text);
    *name = (struct loop_name){arena_string(name->function), arena_string(name->file),
                               arena_string(name->code)};
    return NULL;
}

static const char *parse_line(struct step_baseline *steps, json_t *object) {
    struct loop_name name;
    const char *kind, *problem = loop_name_parse(&name, object);
    json_error_t error;
    struct stored_line *line = NEW(struct stored_line);
    if (problem || json_unpack_ex(object, &error, 0, "{ss sF}", "kind", &kind, "per_step",
                                  &line->per_step) != 0)
        return problem ? problem : arena_string(error.text);
    while (line->measure < MEASURES && strcmp(kind, measure_names[line->measure]) != 0)
        line->measure++;
    if (line->measure == MEASURES || line->per_step < 0)
        return "a line has an unknown kind or a negative count";
    line->file = name.file, line->function = name.function, line->code = name.code;
    LIST_ADD(steps->lines, line);
    return NULL;
}

static const char *parse_summary(struct measure_summary *summary, json_t *per_step,
                                 const char *name) {
    json_int_t median, least, most;
    json_error_t error;
    if (json_unpack_ex(per_step, &error, 0, "{s{sI sF sI sI}}", name, "median", &median, "mean",
                       &summary->mean, "least", &least, "most", &most) != 0)
        return arena_string(error.text);
    *summary =
        (struct measure_summary){(uint64_t)median, (uint64_t)least, (uint64_t)most, summary->mean};
    return median < 0 || least < 0 || most < 0 || summary->mean < 0 ? "a count is negative" : NULL;
}

const char *step_baseline_parse(struct step_baseline *steps, json_t *object) {
    json_t *per_step, *lines, *loop = json_object_get(object, "loop");
    json_int_t count, processes, steady;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{sI sI sI so so}", "count", &count, "processes",
                       &processes, "steady", &steady, "per_step", &per_step, "lines", &lines) != 0)
        return arena_string(error.text);
    if (count < 1 || processes < 1 || steady < 1 || !json_is_array(lines))
        return "the numbers of steps and processes must be 1 or more, and \"lines\" a list";
    const char *region = json_string_value(json_object_get(object, "region")), *problem = NULL;
    struct loop_name *name = loop && !json_is_null(loop) ? NEW(struct loop_name) : NULL;
    *steps = (struct step_baseline){.loop = name,
                                    .region = region ? arena_string(region) : NULL,
                                    .count = (uint64_t)count,
                                    .processes = (uint64_t)processes,
                                    .steady_count = (uint64_t)steady};
    if (name)
        problem = loop_name_parse(name, loop);
    for (size_t i = 0; i < MEASURES && !problem; i++)
        problem = parse_summary(&steps->per_step[i], per_step, measure_names[i]);
    for (size_t i = 0; i < json_array_size(lines) && !problem; i++)
        problem = parse_line(steps, json_array_get(lines, i));
    return problem;
}
