/* JUnit XML: a test case for each finding, and one for the run as a whole. */
#include "base/fail.h"
#include "base/text.h"
#include "common/files.h"
#include "engine/blame.h"
#include "frames/source.h"
#include "phrases/finding.h"
#include "render/escape.h"
#include "render/renderer.h"
#include "symbols/names.h"

static const char *as_text(string_list lines) {
    const char *text = NULL;
    FOR_EACH (line, lines)
        text = text_join(text, "\n", escape_xml(line));
    return text ? text : "";
}

static bool is_failure(const struct report *report, const struct finding *finding) {
    return report->verdict ? finding->fails_gate : finding->severity > SEVERITY_NOTE;
}

static const char *place_name(const struct frame *frame) {
    const char *file = frame->file && frame->line ? source_repository_path(frame) : frame->module;
    file = *file == '/' ? path_basename(file) : file;
    return frame->function ? arena_format("%s in %s", name_unqualified(frame->function), file)
                           : file;
}

/* CI systems keep one test case of each name, and follow it from run to run. So the name has the
 * fingerprint, and neither a line nor whichever stack happened to be the costliest. */
static const char *case_name(const struct report *report, const struct finding *finding) {
    const char *least = place_name(trace_location(finding->trace->own));
    FOR_EACH (site, finding->sites) {
        const char *name = place_name(trace_location(blamed_trace(report->symbolizer, site)->own));
        least = strcmp(name, least) < 0 ? name : least;
    }
    return arena_format("%s (%s)", least, finding->fingerprint);
}

static void put_finding(FILE *file, const struct report *report, const struct finding *finding) {
    const struct frame *at = finding_location(finding);
    fprintf(file, "    <testcase classname=\"cudaspy.%s\" name=\"%s\"", finding->rule->name,
            escape_xml(case_name(report, finding)));
    if (at->file && at->line)
        fprintf(file, " file=\"%s\" line=\"%u\"", escape_xml(source_repository_path(at)), at->line);
    const char *text = as_text(phrase_finding(report, finding));
    if (is_failure(report, finding))
        fprintf(file, ">\n      <failure type=\"%s\" message=\"%s\">%s</failure>\n",
                severity_names[finding->severity], escape_xml(finding->headline), text);
    else
        fprintf(file, ">\n      <system-out>%s</system-out>\n", text);
    fputs("    </testcase>\n", file);
}

void render_junit(struct output *out, const struct report *report) {
    size_t failures = 0;
    FOR_EACH (finding, report->findings)
        failures += is_failure(report, finding);
    bool cannot_judge = report->verdict && report->verdict->status == EXIT_CANNOT_JUDGE;
    const char *totals = arena_format(
        "name=\"cudaspy\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\" time=\"%.3f\"",
        report->findings.count + 1, failures, cannot_judge, (double)report->span_ns / 1e9);
    fprintf(out->file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
            totals, totals);
    FOR_EACH (finding, report->findings)
        put_finding(out->file, report, finding);
    fputs("    <testcase classname=\"cudaspy\" name=\"coverage\">\n", out->file);
    if (cannot_judge)
        fprintf(out->file, "      <error message=\"%s\"/>\n",
                escape_xml(report->verdict->sentence));
    fprintf(out->file, "      <system-out>%s\n%s\n%s</system-out>\n",
            escape_xml(phrase_subject(report)), escape_xml(phrase_observed(report)),
            as_text(phrase_notices(report)));
    fputs("    </testcase>\n  </testsuite>\n</testsuites>\n", out->file);
}
