#include "engine/site_rule.h"
#include "engine/wording.h"
#include "rules/churn.h"
#include "rules/rules.h"
#include "symbols/names.h"

static bool selects(const struct site *site) {
    return site->api->class == CLASS_CREATE && site->api->object == DEVICE_MEMORY;
}

/* The outermost function beneath the user's line, unless that itself empties the cache. */
static const char *emptying_library_call(const struct trace *trace) {
    static const char *const names[] = {"empty_cache", "emptyCache", "free_all_blocks", NULL};
    const struct frame *callee = trace_callee(trace);
    while (callee && callee > trace->frames.items &&
           (!callee->function || strstr(callee->function, "pybind11")))
        callee--;
    return !callee || !callee->function ? "a library"
           : contains_any(callee->function, names)
               ? NULL
               : arena_format("%s()", name_unqualified(callee->function));
}

static const char *advice(const struct finding *finding) {
    const char *caller = emptying_library_call(finding->trace);
    if (finding->primary->api->class == CLASS_DESTROY && caller)
        return arena_format(
            "%s gives the allocator's memory back by itself, and the next step must allocate it "
            "all again. "
            "Call it less often, or leave more room on the card if that is what forces it.",
            caller);
    if (finding->primary->api->class == CLASS_DESTROY)
        return "do not empty the allocator's cache inside the loop: the next step must allocate it "
               "all again. The process then holds on to more memory.";
    const char *library = trace_enclosing_library(finding->trace);
    if (library && finding_framework(finding) != THRUST)
        return arena_format(
            "%s allocates inside its own call. Give it a workspace where it takes one, "
            "or call it less often; otherwise only its authors can fix this.",
            library);
    switch (finding_framework(finding)) {
    case THRUST:
        return "Thrust allocates here. Make its vectors outside the loop, and give its algorithms "
               "a caching allocator through thrust::cuda::par_nosync(allocator). Peak memory "
               "rises.";
    case NUMBA:
        return "make the device arrays once, outside the loop, and fill them with "
               "copy_to_device(). A NumPy array that is passed to a kernel is allocated and copied "
               "each time.";
    case PYTORCH:
        return "PyTorch's allocator is giving memory back: look for a full device or "
               "PYTORCH_NO_CUDA_MEMORY_CACHING. Peak memory rises once it keeps it.";
    case CUPY:
        return "keep CuPy's memory pool on, and do not free its blocks inside the loop. Peak "
               "memory rises.";
    default:
        return "allocate once outside the loop, at the largest size, or use cudaMallocAsync() with "
               "a pool that keeps its memory. Peak memory rises.";
    }
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    churn_describe(run, finding, "buffer");
    finding->advice = advice(finding);
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &allocation_churn,
        .selects = selects,
        .is_exempt = churn_is_exempt,
        .repeats = churn_repeats,
        .cost = churn_cost,
        .has_saving = true,
        .edit = EDIT_REMOVED,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule allocation_churn = {
    .name = "allocation-churn",
    .summary = "Device memory is allocated and freed in every step.",
    .why = "cudaMalloc and cudaFree change the GPU's page tables, which takes tens to hundreds of "
           "microseconds, and cudaFree also waits until the device is idle. The calls often hide "
           "in Thrust's scratch space, or follow from emptying a framework's cache.",
    .fires = "A site allocates again after memory of its own, of about that size, was freed. "
             "Filling a pool with buffers that live on is not flagged.",
    .fix = "Allocate once outside the loop, or take the memory from a pool.",
    .caveat = "Peak memory rises. Code that relied on cudaFree to wait for the GPU needs a sync.",
    .blame = BLAME_USER,
    .is_found_by_counts = true,
    .find = find,
};
