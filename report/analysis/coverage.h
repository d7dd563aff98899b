/* What was observed, what was not, and what else bears on trusting a report. */
#pragma once

#include "engine/inspection.h"

struct seen_module {
    const char *path;
    string_list ways; /* never empty */
};

struct blind_spot {
    const char *module, *reason;
    bool is_nvidia_library; /* expected, and nothing that the user can change */
};

struct runtime {
    const char *module, *version; /* `version` may be NULL */
    bool is_static;
};

struct coverage {
    LIST(struct runtime) runtimes;
    const char *driver_version; /* NULL if no driver was loaded */
    LIST(struct seen_module) modules;
    LIST(struct blind_spot) blind_spots;
    string_list warnings; /* The figures or the lines may be incomplete. */
    string_list hints;
    uint64_t overhead_ns;
};

struct coverage coverage_of(struct images *images, const struct run *run, finding_list findings);
void coverage_add_inspection(struct coverage *coverage, const struct inspection *inspection);

/* The hooks that the run needed, and did not get. */
void coverage_add_unhooked(struct coverage *coverage, struct symbolizer *symbolizer,
                           const struct run *run);
