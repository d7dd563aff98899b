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

static void annotate(struct output *out, const struct report *report,
                     const struct finding *finding) {
    static const char *const levels[] = {"notice", "warning", "error"};
    /* With a gate, red is for what fails it. */
    enum severity level = finding->severity;
    if (report->verdict)
        level = finding->fails_gate ? SEVERITY_ERROR
                : finding->baseline_state == BASELINE_KNOWN || level == SEVERITY_NOTE
                    ? SEVERITY_NOTE
                    : SEVERITY_WARNING;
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

void render_github(struct output *out, const struct report *report) {
    FOR_EACH (finding, report->findings)
        annotate(out, report, finding);
    if (report->verdict && report->verdict->status == EXIT_CANNOT_JUDGE)
        fprintf(out->file, "::error title=cudaspy::%s\n", as_message(report->verdict->sentence));
    put_plain(out, report->verdict ? report->verdict->sentence : phrase_outcome(report));
    string_list notices = phrase_notices(report);
    FOR_EACH (notice, notices)
        put_plain(out, notice);
}
