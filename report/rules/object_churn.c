#include "engine/site_rule.h"
#include "engine/site_stats.h"
#include "rules/churn.h"
#include "rules/rules.h"

#define KEEP_HANDLE(setter)                                                                        \
    "create one for each device and thread, keep it, and switch its stream with " setter "(). "    \
    "Threads must not share one."

#define KEEP_CODE "compile once and keep the result. Key it by source, options and architecture."

static const struct kind {
    const char *noun, *advice;
    bool is_interchangeable; /* Any one serves, so a second is waste even if the first lives on. */
} kinds[] = {
    [CUBLAS_HANDLE] = {"cuBLAS handle", KEEP_HANDLE("cublasSetStream"), true},
    [CUDNN_HANDLE] = {"cuDNN handle", KEEP_HANDLE("cudnnSetStream"), true},
    [CUSOLVER_HANDLE] = {"cuSOLVER handle", KEEP_HANDLE("cusolverDnSetStream"), true},
    [CUSPARSE_HANDLE] = {"cuSPARSE handle", KEEP_HANDLE("cusparseSetStream"), true},
    [CUBLASLT_HANDLE] = {"cuBLASLt handle",
                         "create one for each device and keep it. Workspaces still need one "
                         "stream each.",
                         true},
    [CURAND_GENERATOR] = {"cuRAND generator",
                          "create one for each device and keep it. Its sequence then goes on, "
                          "unless you set the seed and offset again.",
                          true},
    [STREAM] = {"stream",
                "create the streams once and reuse them. Work on one stream runs in order.", true},
    [CONTEXT] = {"context", "retain the device's primary context once. All its users share its "
                            "state and its errors."},
    [MEMORY_POOL] = {"memory pool", "create one for each device and keep it. It holds on to the "
                                    "memory below its release threshold."},
    [GRAPH] = {"executable graph",
               "instantiate once, and change it with cudaGraphExecUpdate(). That fails if the "
               "topology changes, so keep instantiation as the fallback."},
    [MODULE] = {"module", "load it once for each context and keep it. Its global variables then "
                          "keep their values."},
    [FFT_PLAN] = {"FFT plan", "keep one plan for each size, type and device. Each holds on to its "
                              "work area."},
    [NVRTC_PROGRAM] = {"NVRTC program", KEEP_CODE},
    [NVVM_PROGRAM] = {"NVVM program", KEEP_CODE},
    [PTX_COMPILER] = {"PTX compiler", KEEP_CODE},
    [LINKER] = {"linker", KEEP_CODE},
    [JIT_LINKER] = {"nvJitLink linker", KEEP_CODE},
};

static bool selects(const struct site *site) {
    return site->api->class == CLASS_CREATE && site->api->object < COUNT_OF(kinds) &&
           kinds[site->api->object].noun;
}

static uint64_t repeats(const struct site *site) {
    enum { STREAM_POOL = 256 }; /* Frameworks fill such a pool bit by bit, as work comes. */
    uint64_t between_work = kinds[site->api->object].is_interchangeable ? site->interleaved : 0;
    if (site->api->object == STREAM && site->calls <= STREAM_POOL)
        between_work = 0;
    uint64_t count = site->recreated > between_work ? site->recreated : between_work;
    /* Threads that follow one another may each make and destroy their own. */
    uint64_t beyond_needed = site_calls_beyond_needed(site);
    return site->threads > 1 && beyond_needed < count ? beyond_needed : count;
}

static void describe(const struct analysed_run *run, struct finding *finding) {
    const struct kind *kind = &kinds[finding->api->object];
    churn_describe(run, finding, kind->noun);
    finding->advice = kind->advice;
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {
        .rule = &object_churn,
        .selects = selects,
        .repeats = repeats,
        .spreads = true,
        .cost = churn_cost,
        .has_saving = true,
        .edit = EDIT_REMOVED,
        .describe = describe,
    };
    return site_rule_apply(&how, run);
}

const struct rule object_churn = {
    .name = "object-churn",
    .summary = "A library handle, FFT plan, graph, module, NVRTC program or stream is built for "
               "every operation.",
    .why = "These objects allocate memory, load kernels or run a compiler when they are made. That "
           "takes from microseconds to hundreds of milliseconds, and they are meant to be reused.",
    .fires = "An object is made after one just like it was destroyed, at one site or across many; "
             "or handles pile up between launches. Different modules, plans or programs that are "
             "each built once are not flagged.",
    .fix =
        "Make one for each device and keep it. Update a graph instead of instantiating it again.",
    .caveat = "A handle belongs to one device, and most must not be shared between threads. Kept "
              "objects hold on to their memory.",
    .is_found_by_counts = true,
    .find = find,
};
