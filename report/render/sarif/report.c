/* SARIF 2.1.0, for code scanning. */
#include <ctype.h>

#include "base/fail.h"
#include "base/json_values.h"
#include "base/text.h"
#include "frames/source.h"
#include "phrases/finding.h"
#include "render/escape.h"
#include "render/renderer.h"

static const char *as_uri(const char *path) {
    char *uri = arena_allocate(sizeof "file://" + 3 * strlen(path));
    char *end = *path == '/' ? stpcpy(uri, "file://") : uri;
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        end += sprintf(end, isalnum(*c) || strchr("/-._~", *c) ? "%c" : "%%%02X", *c);
    return uri;
}

/* In a message, brackets make links and braces placeholders. */
static const char *as_message(const char *text) {
    return escape(escape(text, "\\[]", "\\%c"), "{}", "%1$c%1$c");
}

/* clang-format off */

static json_t *message(const char *text) {
    return json_pack("{so}", "text", json_text(text));
}

static json_t *location(const struct frame *frame) {
    bool has_line = frame->file && frame->line;
    return json_pack("{s{s{ss} so*} so*}",
        "physicalLocation",
            "artifactLocation", "uri", as_uri(source_repository_path(frame)),
            "region", has_line ? json_pack("{so}", "startLine", json_count(frame->line)) : NULL,
        "logicalLocations", frame->function
            ? json_pack("[{so ss}]", "fullyQualifiedName", json_text(frame->function), "kind", "function")
            : NULL);
}

static json_t *described_location(const struct frame *frame, const char *text) {
    json_t *described = location(frame);
    json_object_set_new(described, "message", message(as_message(text)));
    return described;
}

/* Code scanning shows a stack only in this form, from the outermost call inwards. It has nothing to
 * show for a frame without a line. NULL if there is no other. */
static json_t *code_flows(const struct trace *trace) {
    json_t *steps = json_array();
    for (const struct frame *frame = trace->frames.items + trace->frames.count; frame-- > trace->site;)
        if (frame->file && frame->line)
            json_array_append_new(steps, json_pack("{so}",
                "location", described_location(frame, phrase_frame_in_repository(frame))));
    if (json_array_size(steps))
        return json_pack("[{s[{so}]}]", "threadFlows", "locations", steps);
    json_decref(steps);
    return NULL;
}

/* Code scanning shows a related location only where the message links to it, so this returns the
 * links. NULL if there are none. */
static const char *relate(json_t *related, const struct finding *finding) {
    const struct frame *site = finding->trace->site;
    const struct { const struct frame *frame; const char *text; } places[] = {
        {finding->repetition.loop, "the loop that repeats the call"},
        {finding->repetition.recursion, "the recursion that repeats the call"},
        {site != finding_location(finding) && site->line ? site : NULL, "the call in the dependency"},
    };
    const char *links = NULL;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i].frame)
            continue;
        json_t *place = described_location(places[i].frame, places[i].text);
        json_array_append_new(related, place);
        json_object_set_new(place, "id", json_count(json_array_size(related)));
        links = text_join(links, " and ", arena_format("[%s](%zu)", places[i].text, json_array_size(related)));
    }
    return links;
}

static json_t *describe_rule(const struct rule *rule) {
    return json_pack("{ss so so so s{ss} s{s[s]}}",
        "id", rule->name,
        "shortDescription", message(rule->summary),
        "fullDescription", message(rule->why),
        "help", message(arena_format("%s %s", rule->fix, rule->caveat)),
        "defaultConfiguration", "level", rule->is_note_when_cheap ? "note" : "warning",
        "properties", "tags", "performance");
}

static json_t *result(const struct report *report, const struct finding *finding) {
    static const char *const states[] = {NULL, "unchanged", "updated", "new"};
    const char *text = NULL;
    string_list lines = phrase_finding(report, finding);
    FOR_EACH (line, lines)
        text = text_join(text, "\n", as_message(line));
    json_t *frames = json_array(), *related = json_array();
    FOR_EACH (frame, finding->trace->frames)
        json_array_append_new(frames, json_pack("{so so}",
            "location", location(&frame), "module", json_text(frame.module)));
    const char *links = relate(related, finding);
    if (links)
        text = arena_format("%s\nSee %s.", text, links);
    return json_pack("{ss ss so s[o] so so* s[{so}] s{ss} ss* s{so so}}",
        "ruleId", finding->rule->name,
        "level", severity_names[finding->severity],
        "message", message(text),
        "locations", location(finding_location(finding)),
        "relatedLocations", related,
        "codeFlows", code_flows(finding->trace),
        "stacks", "frames", frames,
        "partialFingerprints", "cudaspy/v1", finding->fingerprint,
        "baselineState", states[finding->baseline_state],
        "properties", "calls", json_count(finding->calls), "total_ns", json_count(finding->total_ns));
}

void render_sarif(struct output *out, const struct report *report) {
    json_t *described = json_array(), *results = json_array(), *notifications = json_array();
    for (const struct rule *const *rule = rules; *rule; rule++)
        json_array_append_new(described, describe_rule(*rule));
    FOR_EACH (finding, report->findings)
        json_array_append_new(results, result(report, finding));
    string_list notices = phrase_notices(report);
    if (report->verdict)
        LIST_ADD(notices, report->verdict->sentence);
    FOR_EACH (notice, notices)
        json_array_append_new(notifications, json_pack("{ss so}",
            "level", "note", "message", message(as_message(notice))));
    json_write(out->file, json_pack("{ss ss s[{s{s{ss ss so}} s[{sb so}] so}]}",
        "$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version", "2.1.0",
        "runs",
            "tool", "driver", "name", "cudaspy", "version", CUDASPY_VERSION, "rules", described,
            "invocations",
                "executionSuccessful", !report->verdict || report->verdict->status != EXIT_CANNOT_JUDGE,
                "toolExecutionNotifications", notifications,
            "results", results));
}

/* clang-format on */
