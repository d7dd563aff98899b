#include "analysis/next_tool.h"

#include "base/text.h"
#include "engine/busy_finding.h"
#include "engine/inspection.h"
#include "symbols/names.h"

static bool is_explained(const struct total *kernel, const char *name, finding_list findings) {
    FOR_EACH (finding, findings) {
        if (finding->severity == SEVERITY_NOTE)
            continue;
        if (finding->kernel && strcmp(name_unqualified(finding->kernel->name), name) == 0)
            return true;
        if (finding->work_ns && finding->primary->kernel == kernel->lead->kernel)
            return true;
    }
    return false;
}

/* ncu matches a name without its scope and its template's arguments. */
static bool is_identifier(const char *name) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    return *name && !name[strspn(name, letters)];
}

string_list next_tool_hints(const struct analysed_run *run, finding_list findings) {
    enum { MOST_HINTS = 2, WARM_UP_LAUNCHES = 3 };
    string_list hints = {0};
    total_list kernels = heavy_user_kernels(run);
    FOR_EACH (kernel, kernels) {
        const struct site *launch = kernel->lead->site;
        const char *name = name_unqualified(kernel_name(run->symbolizer, launch));
        if (hints.count == MOST_HINTS || !is_identifier(name) ||
            is_explained(kernel, name, findings))
            continue;
        LIST_ADD(hints, arena_format("%s takes %s of the time. To look inside it, add your "
                                     "arguments to: ncu --set full -k %s -s %d -c 1 %s",
                                     name, text_share(slow_work_share(run, kernel->charges)), name,
                                     launch->calls > WARM_UP_LAUNCHES ? WARM_UP_LAUNCHES : 0,
                                     text_printable(launch->process->command)));
    }
    return hints;
}
