#include "cli/gate_options.h"

#include <stdlib.h>
#include <strings.h>

#include "base/fail.h"
#include "gate/baseline_file.h"

static const char *flag_or_variable(const char *flag, const char *name) {
    const char *value = flag ? flag : getenv(name);
    return value && *value ? value : NULL;
}

static enum severity severity_named(const char *name) {
    for (enum severity severity = SEVERITY_NOTE; severity <= SEVERITY_ERROR; severity++)
        if (strcasecmp(name, severity_names[severity]) == 0)
            return severity;
    fail("--fail-on and CUDASPY_FAIL_ON take error, warning or note, not '%s'", name);
}

bool gate_is_asked_for(const struct options *options) {
    return flag_or_variable(options->fail_on, "CUDASPY_FAIL_ON") ||
           flag_or_variable(options->baseline, "CUDASPY_BASELINE") || options->limits.count ||
           flag_or_variable(NULL, "CUDASPY_LIMITS") || options->suppressions ||
           options->allows_empty || flag_or_variable(options->max_slowdown, "CUDASPY_MAX_SLOWDOWN");
}

struct suppressions *suppressions_from_options(const struct options *options) {
    const char *path = flag_or_variable(options->suppressions, "CUDASPY_SUPPRESSIONS");
    return path ? suppressions_read(path, rules) : NULL;
}

static limit_list limits_from_options(const struct options *options) {
    limit_list limits = {0};
    FOR_EACH (text, options->limits)
        limits_parse(&limits, text);
    if (!limits.count && flag_or_variable(NULL, "CUDASPY_LIMITS"))
        limits_parse(&limits, getenv("CUDASPY_LIMITS"));
    return limits;
}

struct gate gate_from_options(const struct options *options) {
    const char *fail_on = flag_or_variable(options->fail_on, "CUDASPY_FAIL_ON");
    const char *baseline = flag_or_variable(options->baseline, "CUDASPY_BASELINE");
    limit_list limits = limits_from_options(options);
    struct gate gate = {.limits = limits,
                        .has_only_limits = limits.count && !fail_on && !baseline,
                        .fail_on = fail_on ? severity_named(fail_on) : SEVERITY_WARNING,
                        .baseline = baseline ? baseline_read(baseline) : NULL,
                        .suppressions = suppressions_from_options(options),
                        .allows_empty = options->allows_empty};
    const char *slowdown = flag_or_variable(options->max_slowdown, "CUDASPY_MAX_SLOWDOWN");
    if (!slowdown)
        return gate;
    gate.judges_times = true;
    gate.most_slowdown_percent = options_percent("--max-slowdown", slowdown);
    if (!gate.baseline || !gate.baseline->times)
        fail("--max-slowdown needs a --baseline that holds times; write one with 'cudaspy baseline "
             "--times'");
    return gate;
}
