/* cudaspy baseline */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/json_values.h"
#include "base/text.h"
#include "cli/gate_options.h"
#include "profile/latest.h"
#include "render/output.h"

static double parse_percent(const char *text) {
    char *end;
    double percent = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) ||
        !(percent >= 0 && percent <= MAX_TOLERANCE_PERCENT))
        fail("--tolerance takes a percentage such as 10, not '%s'", text);
    return percent;
}

/* A baseline that is written anew keeps the tolerance that its team chose. */
static double tolerance_percent(const struct options *options) {
    if (options->tolerance)
        return parse_percent(options->tolerance);
    struct stat status;
    bool is_file = stat(options->output, &status) == 0 && S_ISREG(status.st_mode);
    json_t *previous = is_file ? json_load_file(options->output, 0, NULL) : NULL;
    json_t *kept = json_object_get(previous, "tolerance_percent");
    double percent = json_is_number(kept) ? json_number_value(kept) : DEFAULT_TOLERANCE_PERCENT;
    json_decref(previous);
    return percent;
}

int verb_baseline(const struct options *options) {
    if (!options->output || !options->operands.count)
        fail("usage: cudaspy baseline -o FILE PROFILE...");
    double percent = tolerance_percent(options);
    struct suppressions *suppressions = suppressions_from_options(options);
    const struct report *report = report_of(latest_load(options->operands), suppressions);
    struct baseline *baseline = baseline_of(report);
    baseline->tolerance_percent = percent;
    const struct binary *stale = baseline_stale_binary(baseline);
    const char *obstacle = !report->calls ? "no CUDA call was seen"
                           : stale
                               ? arena_format("%s has changed or gone since the run", stale->path)
                               : gate_obstacle(report, false);
    if (obstacle) {
        complain("no baseline written: %s", obstacle);
        return EXIT_CANNOT_JUDGE;
    }
    struct output *out = output_begin(options->output, STDOUT_FILENO);
    json_write(out->file, baseline_json(baseline));
    output_finish(out);
    FOR_EACH (hint, report->coverage.hints)
        complain("%s", hint);
    complain("wrote %s with %s", options->output, text_amount(report->findings.count, "finding"));
    return EXIT_PASSED;
}
