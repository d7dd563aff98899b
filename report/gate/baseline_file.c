#include "gate/baseline_file.h"

#include <sys/stat.h>

#include "base/fail.h"
#include "base/json_values.h"
#include "base/text.h"
#include "base/text_file.h"
#include "gate/baseline_upgrade.h"
#include "gate/nests_json.h"
#include "gate/times_json.h"

enum { BASELINE_VERSION = 3 };

static json_t *entry_json(const struct baseline_entry *entry) {
    return json_pack("{so so so so so so so}", "file", json_text(entry->file), "function",
                     json_text(entry->function), "code", json_text(entry->code), "rule",
                     json_text(entry->rule), "api", json_text(entry->api), "calls",
                     json_count(entry->calls), "fingerprint", json_text(entry->fingerprint));
}

json_t *baseline_entries_json(baseline_entries entries) {
    json_t *array = json_array();
    FOR_EACH (entry, entries)
        json_array_append_new(array, entry_json(entry));
    return array;
}

json_t *baseline_json(const struct baseline *baseline) {
    json_t *known = json_array(), *findings = json_array(), *watched = json_array();
    FOR_EACH (rule, baseline->rules)
        json_array_append_new(known, json_string(rule.rule->name));
    FOR_EACH (entry, baseline->entries)
        json_array_append_new(entry->is_finding ? findings : watched, entry_json(entry));
    json_t *steps = baseline->has_steps
                        ? json_pack("{so so}", "loop", loop_name_json(baseline->steps.loop),
                                    "region", json_text(baseline->steps.region))
                        : json_null();
    json_t *document = json_pack("{si sf so so so}", "cudaspy_baseline", BASELINE_VERSION,
                                 "tolerance_percent", baseline->tolerance_percent, "steps", steps,
                                 "findings", findings, "watched", watched);
    if (baseline->ranks)
        json_object_set_new(document, "ranks", json_count(baseline->ranks));
    nests_put_json(document, baseline->nests);
    if (baseline->memory)
        json_object_set_new(document, "memory", memory_lines_json(baseline->memory));
    if (baseline->times)
        json_object_set_new(document, "times", times_json(baseline->times));
    json_object_set_new(document, "rules", known);
    return document;
}

static const char *parse_entries(struct baseline *baseline, json_t *document, const char *key) {
    json_t *list = json_object_get(document, key), *item;
    if (!json_is_array(list))
        return arena_format("\"%s\" must be a list", key);
    size_t index;
    json_array_foreach(list, index, item) {
        struct baseline_entry *entry = NEW(struct baseline_entry);
        const char **texts[] = {&entry->fingerprint, &entry->rule, &entry->api,
                                &entry->function,    &entry->file, &entry->code};
        entry->api = entry->function = entry->file = entry->code = "";
        json_int_t calls;
        json_error_t error;
        if (json_unpack_ex(item, &error, 0, "{ss ss s?s s?s s?s s?s sI}", "fingerprint", texts[0],
                           "rule", texts[1], "api", texts[2], "function", texts[3], "file",
                           texts[4], "code", texts[5], "calls", &calls) != 0)
            return arena_format("entry %zu of \"%s\": %s", index + 1, key, error.text);
        if (calls < 0)
            return arena_format("entry %zu of \"%s\": \"calls\" is negative", index + 1, key);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = arena_string(*texts[i]);
        entry->calls = (uint64_t)calls;
        entry->is_finding = strcmp(key, "findings") == 0;
        LIST_ADD(baseline->entries, entry);
    }
    return NULL;
}

static const char *parse_steps(struct baseline *baseline, json_t *steps) {
    if (!steps || json_is_null(steps))
        return NULL;
    json_t *loop = json_object_get(steps, "loop");
    const char *region = json_string_value(json_object_get(steps, "region"));
    struct loop_name *name = loop && !json_is_null(loop) ? NEW(struct loop_name) : NULL;
    baseline->has_steps = true;
    baseline->steps =
        (struct step_wish){.region = region ? arena_string(region) : NULL, .loop = name};
    const char *problem = !json_is_object(steps) ? "it must be an object or null"
                          : name                 ? loop_name_parse(name, loop)
                                                 : NULL;
    return problem ? arena_format("\"steps\": %s", problem) : NULL;
}

/* A later release may have rules that this one lacks. */
static const char *parse_rules(struct baseline *baseline, json_t *names) {
    size_t count = 0;
    for (; json_is_string(json_array_get(names, count)); count++) {
        const struct rule *rule =
            rule_named(rules, json_string_value(json_array_get(names, count)));
        if (rule)
            LIST_ADD(baseline->rules, (struct known_rule){.rule = rule});
    }
    return json_is_array(names) && count == json_array_size(names)
               ? NULL
               : "\"rules\" must be a list of names";
}

static const char *parse_times(struct baseline *baseline, json_t *object) {
    struct times *times = object ? NEW(struct times) : NULL;
    const char *problem = times ? times_parse(times, object) : NULL;
    baseline->times = times;
    return problem ? arena_format("\"times\": %s", problem) : NULL;
}

static const char *parse_memory(struct baseline *baseline, json_t *object) {
    struct memory_lines *memory = object ? NEW(struct memory_lines) : NULL;
    const char *problem = memory ? memory_lines_parse(memory, object) : NULL;
    baseline->memory = memory;
    return problem ? arena_format("\"memory\": %s", problem) : NULL;
}

static const char *parse_document(struct baseline *baseline, json_t *document) {
    json_t *tolerance = json_object_get(document, "tolerance_percent");
    if (!json_is_number(json_object_get(document, "cudaspy_baseline")))
        return "not a baseline; write one with 'cudaspy baseline'";
    double version = json_number_value(json_object_get(document, "cudaspy_baseline"));
    if (!(version >= 1 && version <= BASELINE_VERSION && version == (int)version))
        return arena_format(
            "the baseline has format version %g; this cudaspy reads up to version %d", version,
            BASELINE_VERSION);
    baseline->tolerance_percent =
        tolerance ? json_number_value(tolerance) : DEFAULT_TOLERANCE_PERCENT;
    if ((tolerance && !json_is_number(tolerance)) || baseline->tolerance_percent < 0)
        return "\"tolerance_percent\" must be a number, 0 or more";
    const char *problem = parse_entries(baseline, document, "findings");
    problem = problem ? problem : parse_entries(baseline, document, "watched");
    problem = problem ? problem : parse_steps(baseline, json_object_get(document, "steps"));
    if (problem || version < BASELINE_VERSION)
        return problem ? problem : baseline_upgrade(baseline, (int)version, document);
    baseline->ranks = (uint64_t)json_integer_value(json_object_get(document, "ranks"));
    problem = parse_rules(baseline, json_object_get(document, "rules"));
    problem = problem ? problem : parse_times(baseline, json_object_get(document, "times"));
    problem = problem ? problem : parse_memory(baseline, json_object_get(document, "memory"));
    return problem ? problem : nests_parse(&baseline->nests, document);
}

const char *baseline_parse(struct baseline *baseline, const char *text) {
    json_error_t error;
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!document)
        return arena_format("line %d: %s", error.line,
                            strstr(text, "\n<<<<<<< ") ? "an unresolved merge conflict"
                                                       : error.text);
    const char *problem = parse_document(baseline, document);
    json_decref(document);
    return problem;
}

struct baseline *baseline_read(const char *path) {
    struct baseline *baseline = NEW(struct baseline);
    const char *problem = baseline_parse(baseline, text_file_read(path));
    if (problem)
        fail("%s: %s", path, problem);
    return baseline;
}

double baseline_kept_tolerance_percent(const char *path) {
    struct stat status;
    const char *problem;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode); /* A pipe would block. */
    const char *text = is_file ? text_file_try_read(path, &problem) : NULL;
    json_t *previous = text ? json_loads(text, 0, NULL) : NULL;
    json_t *kept = json_object_get(previous, "tolerance_percent");
    double percent = json_is_number(kept) && json_number_value(kept) >= 0
                         ? json_number_value(kept)
                         : DEFAULT_TOLERANCE_PERCENT;
    json_decref(previous);
    return percent;
}
