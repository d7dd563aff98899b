#include "gate/nests_json.h"

#include <math.h>

#include "base/json_values.h"
#include "base/text.h"
#include "gate/product_lines_json.h"

static int in_review_order(const void *left, const void *right) {
    const struct line_place *a = *(struct line_place *const *)left,
                            *b = *(struct line_place *const *)right;
    int order = strcmp(a->function, b->function);
    order = order ? order : strcmp(a->around, b->around);
    order = order ? order : strcmp(a->around_caller, b->around_caller);
    return order ? order : ORDER(a->total, b->total);
}

static json_t *places_json(const struct nest_line *line) {
    json_t *places = json_array();
    LIST_SORT(line->places, in_review_order);
    FOR_EACH (place, line->places)
        json_array_append_new(
            places, json_pack("{so so so so}", "function", json_text(place->function), "around",
                              json_text(place->around), "caller", json_text(place->around_caller),
                              "total", json_count(place->total)));
    return places;
}

/* What is zero, false or empty is left out. */
static json_t *line_json(const struct nest_line *line) {
    json_t *object = loop_name_json(&line->place);
    /* clang-format off */
    json_object_update_new(object, json_pack("{ss ss so* so* so so* so* so* so* so* so* so}",
        "kind", measure_names[line->measure],
        "api", line->api,
        "kernel", *line->kernel ? json_text(line->kernel) : NULL,
        "inner", line->is_inner ? json_true() : NULL,
        "total", json_count(line->total),
        "start", line->start ? json_count(line->start) : NULL,
        "spread", line->spread ? json_real(ceil(1000 * line->spread) / 1000) : NULL,
        "burst", line->burst ? json_count(line->burst) : NULL,
        "drift", line->drift ? json_real(round(1e6 * line->drift) / 1e6) : NULL,
        "unit", line->unit ? json_count(line->unit) : NULL,
        "clock", line->follows_clock ? json_true() : NULL,
        "places", places_json(line)));
    /* clang-format on */
    return object;
}

static json_t *lines_json(const struct nest *nest) {
    json_t *lines = json_array();
    FOR_EACH (line, nest->lines)
        json_array_append_new(lines, line_json(line));
    return lines;
}

void nests_put_json(json_t *document, struct nests nests) {
    json_t *loops = json_array();
    FOR_EACH (nest, nests.of_loops)
        json_array_append_new(
            loops, json_pack("{so so so so so*}", "loop", loop_name_json(nest->name), "rounds",
                             json_count(nest->rounds), "warmup", json_count(nest->warm_up), "lines",
                             lines_json(nest), "products",
                             nest->products.count ? product_lines_json(nest->products) : NULL));
    json_object_set_new(document, "loops", loops);
    json_object_set_new(document, "outside_loops", lines_json(nests.rest));
    if (nests.knows_products)
        json_object_set_new(document, "products_outside_loops",
                            product_lines_json(nests.rest->products));
}

const char *measure_parse(size_t *measure, const char *name) {
    for (*measure = 0; *measure < MEASURES; ++*measure)
        if (strcmp(name, measure_names[*measure]) == 0)
            return NULL;
    return arena_format("a line has the unknown kind '%s'", text_printable(name));
}

static const char *parse_places(struct nest_line *line, json_t *places) {
    for (size_t i = 0; i < json_array_size(places); i++) {
        const char *function, *around, *caller;
        json_int_t total;
        json_error_t error;
        if (json_unpack_ex(json_array_get(places, i), &error, 0, "{ss ss ss sI}", "function",
                           &function, "around", &around, "caller", &caller, "total", &total) != 0)
            return arena_string(error.text);
        if (total < 0)
            return "a place has a negative count";
        LIST_ADD(line->places, NEW(struct line_place));
        *line->places.items[i] =
            (struct line_place){arena_string(function), arena_string(around), arena_string(caller),
                                .total = (uint64_t)total};
    }
    return NULL;
}

static const char *parse_line(struct nest *nest, json_t *object) {
    struct nest_line *line = NEW(struct nest_line);
    const char *kind, *api, *kernel = "", *problem = loop_name_parse(&line->place, object);
    json_int_t total, start = 0, burst = 0, unit = 0;
    int is_inner = 0, follows_clock = 0;
    json_error_t error;
    if (problem ||
        json_unpack_ex(object, &error, 0, "{ss ss s?s s?b sI s?I s?F s?I s?F s?I s?b}", "kind",
                       &kind, "api", &api, "kernel", &kernel, "inner", &is_inner, "total", &total,
                       "start", &start, "spread", &line->spread, "burst", &burst, "drift",
                       &line->drift, "unit", &unit, "clock", &follows_clock) != 0)
        return problem ? problem : arena_string(error.text);
    if (total < 0 || start < 0 || burst < 0 || unit < 0 || line->spread < 0)
        return "a line has a negative count";
    line->api = arena_string(api), line->kernel = arena_string(kernel);
    line->is_inner = is_inner, line->follows_clock = follows_clock;
    line->total = (uint64_t)total, line->start = (uint64_t)start, line->unit = (uint64_t)unit;
    line->burst = (uint64_t)burst;
    LIST_ADD(nest->lines, line);
    problem = measure_parse(&line->measure, kind);
    return problem ? problem : parse_places(line, json_object_get(object, "places"));
}

static const char *parse_lines(struct nest *nest, json_t *lines) {
    const char *problem = json_is_array(lines) ? NULL : "the lines must be a list";
    for (size_t i = 0; i < json_array_size(lines) && !problem; i++)
        problem = parse_line(nest, json_array_get(lines, i));
    return problem;
}

static const char *parse_nest(struct nest *nest, json_t *object) {
    json_t *loop, *lines;
    json_int_t rounds, warm_up;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{so sI sI so}", "loop", &loop, "rounds", &rounds,
                       "warmup", &warm_up, "lines", &lines) != 0)
        return arena_string(error.text);
    if (warm_up < 0 || rounds <= warm_up)
        return "a loop needs more rounds than its warm-up";
    struct loop_name *name = json_is_null(loop) ? NULL : NEW(struct loop_name);
    *nest = (struct nest){name, (uint64_t)rounds, .warm_up = (uint64_t)warm_up};
    const char *problem = name ? loop_name_parse(name, loop) : NULL;
    problem = problem ? problem
                      : product_lines_parse(&nest->products, json_object_get(object, "products"));
    return problem ? problem : parse_lines(nest, lines);
}

const char *nests_parse(struct nests *nests, json_t *document) {
    json_t *loops = json_object_get(document, "loops");
    if (!json_is_array(loops))
        return "\"loops\" must be a list";
    for (size_t i = 0; i < json_array_size(loops); i++) {
        LIST_ADD(nests->of_loops, NEW(struct nest));
        const char *problem = parse_nest(nests->of_loops.items[i], json_array_get(loops, i));
        if (problem)
            return arena_format("entry %zu of \"loops\": %s", i + 1, problem);
    }
    const char *problem =
        parse_lines(nests->rest = NEW(struct nest), json_object_get(document, "outside_loops"));
    if (problem)
        return arena_format("\"outside_loops\": %s", problem);
    json_t *products = json_object_get(document, "products_outside_loops");
    nests->knows_products = products;
    problem = product_lines_parse(&nests->rest->products, products);
    return problem ? arena_format("\"products_outside_loops\": %s", problem) : NULL;
}
