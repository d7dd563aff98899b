#include "costs/work_names.h"

const struct work_name *other_work_name(const struct site *site) {
    static const struct work_name copies[] = {{"copy", "copies"},
                                              {"copy to the device", "copies to the device"},
                                              {"copy to the host", "copies to the host"},
                                              {"copy on the device", "copies on the device"},
                                              {"copy on the host", "copies on the host"}};
    static const struct work_name graph = {"graph", "graph launches"}, fill = {"fill", "fills"};
    static const struct work_name other = {NULL, "host functions and prefetches"};
    return site->api->class == CLASS_GRAPH_LAUNCH ? &graph
           : api_copies(site->api->class)         ? &copies[site->direction]
           : site->api->effect == EFFECT_FILL     ? &fill
           : site->api->effect == EFFECT_OTHER_WORK || site->api->effect == EFFECT_HOLD_STREAM
               ? &other
               : NULL;
}

const char *work_name(struct symbolizer *symbolizer, const struct site *site,
                      const struct kernel *kernel) {
    const struct work_name *other = other_work_name(site);
    const char *name = other ? other->many : kernel_name_at(symbolizer, kernel, site->stack);
    name_census_add(&symbolizer->kernels, name);
    return name;
}

const char *work_brief_name(struct symbolizer *symbolizer, const struct site *site,
                            const struct kernel *kernel) {
    return name_brief(&symbolizer->kernels, work_name(symbolizer, site, kernel));
}
