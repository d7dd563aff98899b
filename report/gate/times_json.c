#include "gate/times_json.h"

#include <math.h>

#include "base/json_values.h"
#include "gate/nests_json.h"

static const char *const kind_names[TIME_KINDS] = {"busy", "idle", "stall"};

json_t *times_json(const struct times *times) {
    json_t *lines = json_array();
    FOR_EACH (line, times->lines) {
        json_t *object = loop_name_json(&line->place);
        json_object_update_new(
            object, json_pack("{so ss so sI so}", "around", json_text(line->around), "kind",
                              kind_names[line->kind], "work", json_text(line->work), "ns",
                              llround(line->ns), "stalls", json_count(line->stalls)));
        json_array_append_new(lines, object);
    }
    /* clang-format off */
    return json_pack("{so sb so so sI sI sI so}",
        "gpu", json_text(times->gpu),
        "exact", times->is_exact,
        "steps", json_count(times->steps),
        "launches", json_count(times->launches),
        "step_ns", llround(times->step_ns),
        "busy_ns", llround(times->busy_ns),
        "deviation_ns", llround(times->deviation_ns),
        "lines", lines);
    /* clang-format on */
}

static const char *parse_line(struct timed_line *line, json_t *object) {
    const char *around, *kind, *work, *problem = loop_name_parse(&line->place, object);
    json_int_t stalls;
    json_error_t error;
    if (problem || json_unpack_ex(object, &error, 0, "{ss ss ss sF sI}", "around", &around, "kind",
                                  &kind, "work", &work, "ns", &line->ns, "stalls", &stalls) != 0)
        return problem ? problem : arena_string(error.text);
    while (line->kind < TIME_KINDS && strcmp(kind, kind_names[line->kind]) != 0)
        line->kind++;
    line->around = arena_string(around), line->work = arena_string(work),
    line->stalls = (uint64_t)stalls;
    return line->kind == TIME_KINDS || stalls < 0 || !(line->ns >= 0 && line->ns < 0x1p62)
               ? "a line has an unknown kind or a senseless amount"
               : NULL;
}

const char *times_parse(struct times *times, json_t *object) {
    const char *gpu, *problem = NULL;
    json_int_t steps, launches;
    json_t *lines;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{ss sI sI sF sF sF so}", "gpu", &gpu, "steps", &steps,
                       "launches", &launches, "step_ns", &times->step_ns, "busy_ns",
                       &times->busy_ns, "deviation_ns", &times->deviation_ns, "lines", &lines) != 0)
        return arena_string(error.text);
    if (steps < 1 || launches < 0 || times->step_ns < 1 || times->busy_ns < 0 ||
        times->deviation_ns < 0 ||
        times->step_ns + times->busy_ns + times->deviation_ns >= 0x1p40 * 1000 ||
        !json_is_array(lines))
        return "an amount is senseless, or \"lines\" is no list";
    times->is_exact = json_is_true(json_object_get(object, "exact"));
    times->gpu = arena_string(gpu), times->steps = (uint64_t)steps,
    times->launches = (uint64_t)launches;
    for (size_t i = 0; i < json_array_size(lines) && !problem; i++) {
        LIST_ADD(times->lines, NEW(struct timed_line));
        problem = parse_line(times->lines.items[i], json_array_get(lines, i));
    }
    return problem;
}
