/* The nests in a baseline's file. What is zero, false or empty is left out of a line. */
#include "base/json_values.h"
#include "base/text.h"
#include "gate/nests.h"
#include "gate/step_baseline.h"

static json_t *name_json(const struct loop_name *name) {
    return json_pack("{so so so}", "file", json_text(name->file), "function",
                     json_text(name->function), "code", json_text(name->code));
}

static json_t *line_json(const struct nest_line *line) {
    json_t *object = name_json(&line->place);
    /* clang-format off */
    json_object_update_new(object, json_pack("{ss ss so* so* so so* so* so* so*}",
        "kind", measure_names[line->measure],
        "api", line->api,
        "kernel", *line->kernel ? json_text(line->kernel) : NULL,
        "inner", line->is_inner ? json_true() : NULL,
        "total", json_count(line->total),
        "start", line->start ? json_count(line->start) : NULL,
        "spread", line->spread ? json_rate(line->spread > 0.001 ? line->spread : 0.001) : NULL,
        "unit", line->unit ? json_count(line->unit) : NULL,
        "clock", line->follows_clock ? json_true() : NULL));
    /* clang-format on */
    return object;
}

json_t *nests_json(nest_list nests) {
    json_t *list = json_array();
    FOR_EACH (nest, nests) {
        json_t *lines = json_array();
        FOR_EACH (line, nest->lines)
            json_array_append_new(lines, line_json(line));
        json_array_append_new(list, json_pack("{so so so so}", "loop",
                                              nest->name ? name_json(nest->name) : json_null(),
                                              "rounds", json_count(nest->rounds), "warmup",
                                              json_count(nest->warm_up), "lines", lines));
    }
    return list;
}

static const char *parse_line(struct nest *nest, json_t *object) {
    struct nest_line *line = NEW(struct nest_line);
    const char *kind, *api, *kernel = "", *problem = loop_name_parse(&line->place, object);
    json_int_t total, start = 0, unit = 0;
    int is_inner = 0, follows_clock = 0;
    json_error_t error;
    if (problem || json_unpack_ex(object, &error, 0, "{ss ss s?s s?b sI s?I s?F s?I s?b}", "kind",
                                  &kind, "api", &api, "kernel", &kernel, "inner", &is_inner,
                                  "total", &total, "start", &start, "spread", &line->spread, "unit",
                                  &unit, "clock", &follows_clock) != 0)
        return problem ? problem : arena_string(error.text);
    while (line->measure < MEASURES && strcmp(kind, measure_names[line->measure]) != 0)
        line->measure++;
    if (line->measure == MEASURES || total < 0 || start < 0 || unit < 0 || line->spread < 0)
        return "a line has an unknown kind or a negative count";
    line->api = arena_string(api), line->kernel = arena_string(kernel);
    line->is_inner = is_inner, line->follows_clock = follows_clock;
    line->total = (uint64_t)total, line->start = (uint64_t)start, line->unit = (uint64_t)unit;
    LIST_ADD(nest->lines, line);
    return NULL;
}

static const char *parse_nest(struct nest *nest, json_t *object, bool is_first) {
    json_t *loop, *lines;
    json_int_t rounds, warm_up;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{so sI sI so}", "loop", &loop, "rounds", &rounds,
                       "warmup", &warm_up, "lines", &lines) != 0)
        return arena_string(error.text);
    if (!json_is_array(lines) || warm_up < 0 || (is_first ? rounds || warm_up : rounds <= warm_up))
        return "\"lines\" must be a list, and each entry but the first needs more rounds than its "
               "warm-up";
    struct loop_name *name = json_is_null(loop) ? NULL : NEW(struct loop_name);
    *nest = (struct nest){name, (uint64_t)rounds, .warm_up = (uint64_t)warm_up};
    const char *problem = name ? loop_name_parse(name, loop) : NULL;
    for (size_t i = 0; i < json_array_size(lines) && !problem; i++)
        problem = parse_line(nest, json_array_get(lines, i));
    return problem;
}

const char *nests_parse(nest_list *nests, json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        LIST_ADD(*nests, NEW(struct nest));
        const char *problem = parse_nest(nests->items[i], json_array_get(list, i), !i);
        if (problem)
            return arena_format("entry %zu of \"loops\": %s", i + 1, problem);
    }
    return nests->count ? NULL : "\"loops\" must be a list with one entry or more";
}
