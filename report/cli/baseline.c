/* cudaspy baseline */
#include <unistd.h>

#include "analysis/inspect_files.h"
#include "base/fail.h"
#include "base/json_values.h"
#include "base/text.h"
#include "cli/analysis_options.h"
#include "cli/gate_options.h"
#include "cli/inspect.h"
#include "gate/baseline_file.h"
#include "load/load.h"
#include "render/output.h"

/* The report has more: those that only time decides. */
static size_t stored_findings(const struct baseline *baseline) {
    size_t count = 0;
    FOR_EACH (entry, baseline->entries)
        count += entry->is_finding;
    return count;
}

int verb_baseline(const struct options *options) {
    if (!options->output || !options->operands.count)
        fail("usage: cudaspy baseline -o FILE PROFILE...");
    bool is_printed = output_is_standard(options->output);
    double percent = options->tolerance ? options_percent("--tolerance", options->tolerance)
                     : is_printed       ? DEFAULT_TOLERANCE_PERCENT
                                        : baseline_kept_tolerance_percent(options->output);
    struct gate gate = {.suppressions = suppressions_from_options(options)};
    const struct report *report =
        inspect_takes_file(options->operands.items[0])
            ? inspect_operands(options, &gate)
            : analyse(load_profiles(options->operands, 0), analysis_from_options(options, &gate));
    struct baseline *baseline = baseline_of(report);
    baseline->tolerance_percent = percent;
    const struct binary *stale = baseline_stale_binary(baseline->entries);
    const char *why_unable = !report->calls && !report_is_of_files(report) ? "no CUDA call was seen"
                             : stale
                                 ? arena_format("%s has changed or gone since the run", stale->path)
                                 : gate_why_unable(report, false);
    if (!why_unable && options->stores_times && !(why_unable = times_why_unsound(report)))
        baseline->times = times_of(report);
    if (why_unable) {
        complain("no baseline written: %s", why_unable);
        return EXIT_CANNOT_JUDGE;
    }
    struct output *out = output_begin(options->output, STDOUT_FILENO);
    json_write(out->file, baseline_json(baseline));
    output_finish(out);
    FOR_EACH (hint, report->coverage.hints)
        complain("%s", hint);
    complain("wrote %s with %s%s", is_printed ? "a baseline" : options->output,
             text_amount(stored_findings(baseline), "finding"),
             baseline->has_steps
                 ? arena_format(", and the counts%s of %s", baseline->times ? " and times" : "",
                                text_amount(report->steps.count, "step"))
                 : "");
    return EXIT_PASSED;
}
