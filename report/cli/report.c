/* cudaspy report */
#include <unistd.h>

#include "base/fail.h"
#include "cli/options.h"
#include "profile/load.h"
#include "render/render.h"

int verb_report(const struct options *options) {
    renderer *render = renderer_named(options->format ? options->format : "text");
    struct run *run = load_profiles(options->operands);
    if (!run->processes.count)
        fail("no profile in %s; a process leaves one only if it makes a CUDA call",
             options->operands.count ? options->operands.items[0] : "the latest run");
    const struct report *report = report_of(run);
    struct output *out = output_begin(options->output ? -1 : STDOUT_FILENO);
    out->shows_all = options->shows_all;
    render(out, report);
    output_finish(out, STDOUT_FILENO, options->output);
    if (render != render_text || options->output)
        FOR_EACH (warning, report->coverage.warnings)
            complain("warning: %s", warning);
    return EXIT_PASSED;
}
