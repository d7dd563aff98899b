#include "gate/product_lines_json.h"

#include <math.h>

#include "base/json_values.h"
#include "base/text.h"
#include "gate/loop_names.h"

static int slowest_first(const void *left, const void *right) {
    const struct product_class *a = *(struct product_class *const *)left,
                               *b = *(struct product_class *const *)right;
    return a->type != b->type ? ORDER(a->type, b->type) : ORDER(b->is_odd, a->is_odd);
}

static json_t *line_json(const struct product_line *line) {
    json_t *object = loop_name_json(&line->place), *classes = json_array();
    LIST_SORT(line->classes, slowest_first);
    /* clang-format off */
    FOR_EACH (class, line->classes)
        json_array_append_new(classes, json_pack("{ss sb so sf}",
            "type", arithmetic_names[class->type],
            "aligned", !class->is_odd,
            "calls", json_count((uint64_t)ceil(class->calls)),
            "flops", class->flops));
    json_object_update_new(object, json_pack("{so* so* so* so* so* so* so* so}",
        "part", *line->part ? json_text(line->part) : NULL,
        "caller", *line->caller ? json_text(line->caller) : NULL,
        "start_flops", line->start_flops ? json_real(line->start_flops) : NULL,
        "spread", line->spread ? json_real(line->spread) : NULL,
        "grows", line->grows ? json_true() : NULL,
        "shrinks", line->shrinks ? json_true() : NULL,
        "restarts", line->restarts ? json_true() : NULL,
        "kinds", classes));
    /* clang-format on */
    return object;
}

json_t *product_lines_json(product_lines lines) {
    json_t *array = json_array();
    FOR_EACH (line, lines)
        json_array_append_new(array, line_json(line));
    return array;
}

static const char *parse_class(struct product_line *line, json_t *object) {
    const char *name;
    int is_aligned;
    double calls, flops;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{ss sb sF sF}", "type", &name, "aligned", &is_aligned,
                       "calls", &calls, "flops", &flops) != 0)
        return arena_string(error.text);
    if (!(calls >= 0 && flops >= 0 && flops < 1e30))
        return "a product has a negative or senseless count";
    for (enum arithmetic type = 0; type < MATH_TYPES; type++) {
        if (strcmp(name, arithmetic_names[type]) != 0)
            continue;
        struct product_class *class = product_line_class(line, type, !is_aligned);
        class->calls += calls, class->flops += flops;
        return NULL;
    }
    return arena_format("a product has the unknown type '%s'", text_printable(name));
}

static const char *parse_line(struct product_line *line, json_t *object) {
    const char *part = "", *caller = "", *problem = loop_name_parse(&line->place, object);
    int grows = false, shrinks = false, restarts = false;
    json_t *classes;
    json_error_t error;
    if (problem || json_unpack_ex(object, &error, 0, "{s?s s?s s?F s?F s?b s?b s?b so}", "part",
                                  &part, "caller", &caller, "start_flops", &line->start_flops,
                                  "spread", &line->spread, "grows", &grows, "shrinks", &shrinks,
                                  "restarts", &restarts, "kinds", &classes) != 0)
        return problem ? problem : arena_string(error.text);
    line->part = arena_string(part), line->caller = arena_string(caller);
    line->grows = grows, line->shrinks = shrinks, line->restarts = restarts;
    if (!json_is_array(classes) || line->spread < 0 || line->start_flops < 0)
        return "a line of products needs a list of \"kinds\", and no negative amount";
    for (size_t i = 0; i < json_array_size(classes) && !problem; i++)
        problem = parse_class(line, json_array_get(classes, i));
    return problem;
}

const char *product_lines_parse(product_lines *lines, json_t *array) {
    const char *problem = array && !json_is_array(array) ? "the products must be a list" : NULL;
    for (size_t i = 0; i < json_array_size(array) && !problem; i++) {
        LIST_ADD(*lines, NEW(struct product_line));
        problem = parse_line(lines->items[i], json_array_get(array, i));
    }
    return problem;
}
