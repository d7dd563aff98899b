#include "engine/site_rule.h"
#include "engine/wording.h"
#include "rules/rules.h"

static bool selects(const struct site *site) {
    return site->api->class == CLASS_PROPERTIES;
}

/* Whether Python code asks for the properties, and not some native code beneath it. */
static bool is_asked_by_python(const struct trace *trace) {
    enum { BINDING_FRAMES = 3 };
    static const char *const names[] = {"propert", "Propert", "ffi", "ctypes", NULL};
    if (!trace->python || trace->site == trace->python)
        return trace->python;
    for (const struct frame *frame = trace->site; frame <= trace->python; frame++)
        if (contains_any(frame->module, names) ||
            (frame->function && contains_any(frame->function, names)))
            return true;
    return trace->python - trace->site <= BINDING_FRAMES;
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    (void)run;
    enum { CHEAP_NS = 20 * 1000 };
    const struct site *primary = finding->primary;
    finding->headline = arena_format("%s %s", wording_ran(finding), wording_devices(finding));
    if (primary->is_inferred)
        finding->evidence = "the runtime is stripped; this call was recognised by the five driver "
                            "queries that it makes";
    else if (finding->median_ns < CHEAP_NS)
        finding->evidence = arena_format(
            "%s, but before CUDA 13 each takes about a millisecond",
            primary->errors == primary->calls ? "these calls failed at once" : "cheap in this run");
    const char *library = trace_enclosing_library(finding->trace);
    if (library)
        finding->advice = arena_format("%s asks inside its own calls, so only its authors can fix "
                                       "this. CUDASPY_CACHE=1 removes the cost until then.",
                                       library);
    else if (finding->trace->site->origin != ORIGIN_USER && !is_asked_by_python(finding->trace))
        finding->advice = "the call is inside a dependency: update it, or ask its authors to query "
                          "once per device. CUDASPY_CACHE=1 removes the cost until then.";
    else if (finding->trace->python)
        finding->advice = "read the properties once per device and keep them, for instance with "
                          "functools.cache. Key them by device.";
    else
        finding->advice = "ask for the one value with cudaDeviceGetAttribute(), or query once per "
                          "device. Clock rates are slow either way: keep those.";
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &device_properties_in_loop,
        .selects = selects,
        .repeats_across_stacks = true,
        .spreads = true,
        .has_saving = true,
        .edit = EDIT_REMOVED,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule device_properties_in_loop = {
    .name = "device-properties-in-loop",
    .summary = "cudaGetDeviceProperties is called again and again for one device.",
    .why = "Before CUDA 13 the call fills in every field, and a few of them, such as the clock "
           "rates, need a trip to the device. It takes about a millisecond, and far longer when "
           "processes share a GPU. A launch helper that reads one field on each call can cost more "
           "than all the kernels. CUDA 13 dropped those fields and is fast, but the same source is "
           "slow again wherever it is built with CUDA 12.",
    .fires = "One stack repeats the query for a device, or many stacks do so between them. One "
             "query for each device, or for each long-lived thread, is not flagged.",
    .fix = "Ask for the one value with cudaDeviceGetAttribute, or query once per device and keep "
           "the result.",
    .caveat = "The clock rates and the kernel time-out are just as slow as attributes, so keep "
              "those. A kept value must be kept for each device.",
    .is_found_by_counts = true,
    .find = find,
};
