#include "engine/idle_lines.h"
#include "engine/site_cost.h"
#include "engine/site_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"

enum { MIN_LAUNCHES = 100, TINY_KERNEL_NS = 50 * 1000 };

static const char *advice(const struct finding *finding) {
    uint64_t graph_launches = 0;
    FOR_EACH (site, finding->sites)
        graph_launches += site->api->class == CLASS_GRAPH_LAUNCH ? site->calls : 0;
    if (graph_launches > finding->calls / 4)
        return "these graphs hold too little work to keep the GPU busy. Put several steps into "
               "one, or work on larger batches.";
    bool is_compiled = false;
    FOR_EACH (frame, finding->trace->frames)
        is_compiled |= starts_with(frame.module, "torch._inductor");
    if (is_compiled)
        return "the compiled code still launches its kernels one by one. Pass "
               "mode=\"reduce-overhead\" to torch.compile, or use larger batches.";
    switch (finding_framework(finding)) {
    case PYTORCH:
        return "do the same in fewer launches: torch._foreach_* or a fused optimiser for lists of "
               "tensors, torch.compile(mode=\"reduce-overhead\") or a CUDA graph for a model, or "
               "larger batches.";
    case CUPY:
        return "do the same in fewer launches, with cupy.fuse, an ElementwiseKernel or larger "
               "arrays.";
    case JAX:
        return "put more of the step, and its loop as lax.scan, under one jax.jit.";
    case NUMBA:
        return "do more in each launch, for instance by moving the loop into the kernel.";
    default:
        return "fuse the kernels, batch the work, or capture the launches in a CUDA graph once and "
               "launch that.";
    }
}

static finding_list find(const struct analysed_run *run) {
    static const struct site_rule how = {.rule = &launch_bound, .cost = cost_is_elsewhere};
    finding_list findings = {0};
    total_list lines = idle_lines_of(run, IDLE_LAUNCH);
    FOR_EACH (line, lines) {
        site_list sites = idle_line_sites(line), launching = {0}, others = {0};
        uint64_t calls = 0, gpu_ns = 0;
        FOR_EACH (site, sites) {
            bool launches = api_queues_work(site->api);
            LIST_ADD(*(launches ? &launching : &others), site);
            calls += launches ? site->calls : 0;
            gpu_ns += timeline_site_gpu_ns(timelines_get(run->timelines, site->process), site);
        }
        if (calls < MIN_LAUNCHES || gpu_ns / calls > TINY_KERNEL_NS)
            continue;
        struct finding *finding = site_finding_of(&how, run, launching);
        struct gain gain =
            gain_of(run, (struct fix){launching, others,
                                      .edit = EDIT_FUSED | EDIT_NO_HOST_TIME | EDIT_NO_SHORT_GAP});
        if (gain.share < NOTABLE_SHARE)
            continue;
        finding_price(finding, NATURE_INTENDED, gain);
        finding->headline =
            arena_format("%s, more slowly than the GPU does the work", wording_ran(finding));
        uint64_t per_step = (uint64_t)(sites_calls_per_step(run, launching) + 0.5);
        finding->evidence = arena_format(
            "%seach keeps the GPU busy for only %s",
            per_step > 1 ? arena_format("there are %s a step, and ", text_count(per_step)) : "",
            text_duration(gpu_ns / calls));
        finding->advice = advice(finding);
        LIST_ADD(findings, finding);
    }
    return findings;
}

const struct rule launch_bound = {
    .name = "launch-bound",
    .summary = "One line's many tiny kernels come more slowly than they run.",
    .why =
        "A launch takes the host several microseconds, and a framework adds more. A kernel that is "
        "over sooner leaves the GPU waiting for the next.",
    .fires =
        "The GPU idles between one line's launches for a tenth of the steady state or more, and "
        "they take under 50 µs on average. It needs GPU time. It depends on the machine, so it is "
        "a note to the gate, and no baseline holds it.",
    .fix = "Fuse the kernels, batch the work, or use a CUDA graph.",
    .caveat = "The saving assumes that the host's time between the kernels goes, and so does the "
              "fixed cost of each on the GPU. The step may thus become shorter than today's busy "
              "time. A graph needs fixed shapes and addresses.",
    .blame = BLAME_USER,
    .idle_causes = 1 << IDLE_LAUNCH,
    .is_note_when_cheap = true,
    .find = find,
};
