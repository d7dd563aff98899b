/* Workflow commands, which GitHub Actions turns into annotations at the lines of a pull request. */
#include "base/fail.h"
#include "base/text.h"
#include "frames/source.h"
#include "phrases/finding.h"
#include "render/escape.h"
#include "render/renderer.h"

static const char *as_property(const char *text) {
    return escape(text, "%:,", "%%%02X");
}

static const char *as_message(const char *text) {
    return escape(text, "%", "%%%02X");
}

/* The runner also obeys ##[...] anywhere in a plain line. */
static void put_plain(struct output *out, const char *text) {
    fprintf(out->file, "cudaspy: %s\n", escape(text, "#", "%%%02X"));
}

static const char *const levels[] = {"notice", "warning", "error"};

/* With a gate, red is for what fails it. */
static enum severity level_of(const struct report *report, const struct finding *finding) {
    if (!report->verdict)
        return finding->severity;
    return finding->fails_gate ? SEVERITY_ERROR
           : finding->baseline_state == BASELINE_KNOWN || finding->severity == SEVERITY_NOTE
               ? SEVERITY_NOTE
               : SEVERITY_WARNING;
}

static void annotate(struct output *out, const struct report *report, const struct finding *finding,
                     enum severity level) {
    const struct frame *at = finding_location(finding);
    fprintf(out->file, "::%s ", levels[level]);
    if (at->file && at->line)
        fprintf(out->file, "file=%s,line=%u,", as_property(source_repository_path(at)), at->line);
    const char *message = NULL;
    string_list lines = phrase_finding(report, finding);
    FOR_EACH (line, lines)
        message = text_join(message, "%0A", as_message(line));
    fprintf(out->file, "title=cudaspy %s::%s\n", finding->rule->name, message);
}

/* GitHub shows ten annotations of a level for a step. Where there are more, the tenth says so, and
 * the rest are only in the log. */
static void annotate_level(struct output *out, const struct report *report, enum severity level,
                           size_t taken) {
    enum { SHOWN = 10 };
    finding_list findings = {0};
    FOR_EACH (finding, report->findings)
        if (level_of(report, finding) == level)
            LIST_ADD(findings, finding);
    FOR_EACH (finding, findings) {
        if (taken + finding_index == SHOWN - 1 && taken + findings.count > SHOWN)
            fprintf(out->file, "::%s title=cudaspy::%s of this level %s only in the step's log\n",
                    levels[level], text_amount(findings.count - finding_index, "more finding"),
                    report->verdict && level == SEVERITY_ERROR ? "fail the gate, and are" : "are");
        annotate(out, report, finding, level);
    }
}

void render_github(struct output *out, const struct report *report) {
    bool cannot_judge = report->verdict && report->verdict->status == EXIT_CANNOT_JUDGE;
    if (cannot_judge)
        fprintf(out->file, "::error title=cudaspy::%s\n", as_message(report->verdict->sentence));
    annotate_level(out, report, SEVERITY_ERROR, cannot_judge);
    annotate_level(out, report, SEVERITY_WARNING, 0);
    annotate_level(out, report, SEVERITY_NOTE, 0);
    put_plain(out, report->verdict ? report->verdict->sentence : phrase_outcome(report));
    string_list notices = phrase_notices(report);
    FOR_EACH (notice, notices)
        put_plain(out, notice);
}
