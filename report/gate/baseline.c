#include "gate/baseline.h"

#include <sys/stat.h>

#include "base/fail.h"
#include "base/json_values.h"
#include "base/text.h"
#include "base/text_file.h"
#include "common/files.h"
#include "engine/blame.h"
#include "frames/source.h"
#include "symbols/image.h"
#include "symbols/names.h"

enum { BASELINE_VERSION = 3, CODE_CHARACTERS = 120 };

static int in_review_order(const void *left, const void *right) {
    const struct baseline_entry *a = *(struct baseline_entry *const *)left;
    const struct baseline_entry *b = *(struct baseline_entry *const *)right;
    int order = strcmp(a->file, b->file);
    order = order ? order : strcmp(a->function, b->function);
    order = order ? order : strcmp(a->rule, b->rule);
    return order ? order : strverscmp(a->fingerprint, b->fingerprint);
}

static bool lies_earlier(const struct frame *frame, const struct frame *other) {
    int order = strcmp(frame->file ? frame->file : frame->module,
                       other->file ? other->file : other->module);
    return order ? order < 0 : frame->line < other->line;
}

/* A candidate's primary site is its costliest, which varies from run to run. Its first in the
 * source does not. */
static struct baseline_entry *entry_for(struct symbolizer *symbolizer,
                                        const struct finding *candidate, bool is_first_format) {
    const struct frame *frame = finding_location(candidate);
    const struct process *process = candidate->process;
    const char *api = candidate->api ? candidate->api->name : "";
    FOR_EACH (site, candidate->sites) {
        const struct trace *trace = blamed_trace(symbolizer, site);
        const struct frame *other = trace_location(is_first_format ? trace->own : trace);
        if (lies_earlier(other, frame) ||
            (!lies_earlier(frame, other) && strcmp(site->api->name, api) < 0))
            frame = other, process = site->process, api = site->api->name;
    }
    const char *code = source_line(frame, process);
    struct baseline_entry *entry = NEW(struct baseline_entry);
    *entry = (struct baseline_entry){
        .fingerprint = candidate->fingerprint,
        .rule = candidate->rule->name,
        .api = api,
        .function = text_printable(frame->function ? name_unqualified(frame->function) : "?"),
        .file = text_printable(path_basename(frame->file ? frame->file : frame->module)),
        .code = code ? text_shorten_characters(text_printable(code), CODE_CHARACTERS) : "",
        .calls = candidate->calls,
        .candidate = candidate};
    return entry;
}

member_keys finding_member_keys(const struct finding *finding) {
    member_keys keys = {0};
    FOR_EACH (site, finding->sites)
        LIST_ADD(keys, hash_mix((uintptr_t)finding->rule, (uintptr_t)site));
    if (!keys.count)
        LIST_ADD(keys, hash_mix((uintptr_t)finding->rule, finding->trace->hash));
    return keys;
}

struct baseline *baseline_of(const struct report *report) {
    return baseline_like(&(struct baseline){0}, report);
}

struct baseline *baseline_like(const struct baseline *other, const struct report *report) {
    struct index flagged = {0};
    FOR_EACH (finding, report->findings) {
        member_keys keys = finding_member_keys(finding);
        FOR_EACH (key, keys)
            index_add(&flagged, key);
    }
    struct baseline *baseline = NEW(struct baseline);
    baseline->tolerance_percent = DEFAULT_TOLERANCE_PERCENT;
    baseline->is_first_format = other->is_first_format;
    baseline->steps = other->is_first_format ? NULL : step_baseline_of(report);
    struct index steady_calls = run_steps_site_calls(&report->steps);
    finding_list candidates = report_candidates(report, !other->is_first_format);
    FOR_EACH (candidate, candidates) {
        struct baseline_entry *entry =
            entry_for(report->symbolizer, candidate, other->is_first_format);
        member_keys keys = finding_member_keys(candidate);
        FOR_EACH (key, keys)
            entry->is_finding |= index_get(&flagged, key) != NULL;
        FOR_EACH (site, candidate->sites) {
            const uint64_t *calls = index_get(&steady_calls, hash_mix(0, (uintptr_t)site));
            entry->per_step += calls ? (double)*calls / (double)report->steps.steady_count : 0;
        }
        LIST_ADD(baseline->entries, entry);
    }
    LIST_SORT(baseline->entries, in_review_order);
    return baseline;
}

const struct binary *baseline_stale_binary(const struct baseline *baseline) {
    FOR_EACH (entry, baseline->entries) {
        if (!entry->is_finding || !entry->candidate)
            continue;
        const struct frame *frames[] = {entry->candidate->trace->site,
                                        entry->candidate->trace->user};
        for (size_t i = 0; i < COUNT_OF(frames); i++)
            if (frames[i] && frames[i]->image && frames[i]->image->state != IMAGE_USABLE)
                return frames[i]->image->binary;
    }
    return NULL;
}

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
    json_t *findings = json_array(), *watched = json_array();
    FOR_EACH (entry, baseline->entries) {
        json_t *object = entry_json(entry);
        if (baseline->steps)
            json_object_set_new(object, "per_step", json_rate(entry->per_step));
        json_array_append_new(entry->is_finding ? findings : watched, object);
    }
    return json_pack("{si sf so so so so}", "cudaspy_baseline", BASELINE_VERSION,
                     "tolerance_percent", baseline->tolerance_percent, "steps",
                     step_baseline_json(baseline->steps), "findings", findings, "watched", watched,
                     "loops", nests_json(baseline->nests));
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
        if (json_unpack_ex(item, &error, 0, "{ss ss s?s s?s s?s s?s sI s?F}", "fingerprint",
                           texts[0], "rule", texts[1], "api", texts[2], "function", texts[3],
                           "file", texts[4], "code", texts[5], "calls", &calls, "per_step",
                           &entry->per_step) != 0)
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

static const char *parse_document(struct baseline *baseline, json_t *document) {
    json_t *version = json_object_get(document, "cudaspy_baseline");
    json_t *tolerance = json_object_get(document, "tolerance_percent");
    if (!json_is_number(version))
        return "not a baseline; write one with 'cudaspy baseline'";
    baseline->is_first_format = json_number_value(version) == 1;
    bool has_nests = json_number_value(version) == BASELINE_VERSION;
    if (!baseline->is_first_format && json_number_value(version) != 2 && !has_nests)
        return arena_format(
            "the baseline has format version %g; this cudaspy reads up to version %d",
            json_number_value(version), BASELINE_VERSION);
    baseline->tolerance_percent =
        tolerance ? json_number_value(tolerance) : DEFAULT_TOLERANCE_PERCENT;
    if ((tolerance && !json_is_number(tolerance)) || baseline->tolerance_percent < 0)
        return "\"tolerance_percent\" must be a number, 0 or more";
    json_t *steps = baseline->is_first_format ? NULL : json_object_get(document, "steps");
    if (steps && !json_is_null(steps)) {
        struct step_baseline *parsed = NEW(struct step_baseline);
        const char *problem = step_baseline_parse(parsed, steps);
        if (problem)
            return arena_format("\"steps\": %s", problem);
        baseline->steps = parsed;
    }
    const char *problem =
        has_nests ? nests_parse(&baseline->nests, json_object_get(document, "loops")) : NULL;
    problem = problem ? problem : parse_entries(baseline, document, "findings");
    return problem ? problem : parse_entries(baseline, document, "watched");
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
