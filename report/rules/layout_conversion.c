#include "engine/busy_finding.h"
#include "engine/wording.h"
#include "rules/rules.h"
#include "timeline/replay.h"

static const char *name_of(const struct analysed_run *run, const struct charge *charge) {
    return charge->kernel ? kernel_name_at(run->symbolizer, charge->kernel, charge->site->stack)
                          : "";
}

static bool converts(const char *kernel) {
    static const char *const marks[] = {"nchwToNhwc", "nhwcToNchw", NULL};
    return contains_any(kernel, marks);
}

static bool is_half(const char *kernel) {
    return strstr(kernel, "half") || strstr(kernel, "bfloat16");
}

/* These have faster kernels for channels that come last. */
static bool suffers_too(const char *kernel) {
    static const char *const marks[] = {"bn_fw", "bn_bw", "batch_norm", "_nchw", NULL};
    static const char *const of_channels_last[] = {"nhwc", "channels_last", "gemm", NULL};
    return contains_any(kernel, marks) && !contains_any(kernel, of_channels_last);
}

static finding_list find(const struct analysed_run *run) {
    static const double LEAST_SHARE = 0.04;
    charge_list busy = busy_charges_of(run);
    struct account slow = {0}, others = {0};
    double half_ns = 0, all_ns = 0;
    FOR_EACH (charge, busy) {
        const char *kernel = name_of(run, charge);
        if (converts(kernel)) {
            slow_work_add(&slow, charge, 1, 0);
            all_ns += (double)charge->costs[COST_USUAL_NS];
            half_ns += is_half(kernel) ? (double)charge->costs[COST_USUAL_NS] : 0;
        } else if (suffers_too(kernel)) {
            slow_work_add_effect(&slow, charge);
            slow_work_add(&others, charge, 1, 0);
        }
    }
    finding_list findings = {0};
    struct finding *finding =
        slow_work_share(run, slow.charges) >= LEAST_SHARE
            ? busy_finding_of(&layout_conversion, run, slow.charges, 2 * half_ns < all_ns)
            : NULL;
    if (!finding)
        return findings;
    double more = slow_work_share(run, others.charges);
    finding->headline =
        arena_format("converting between NCHW and NHWC around convolutions takes %s",
                     busy_finding_share(run, finding));
    if (more >= 0.01)
        busy_finding_explain(finding, arena_format("batch norms and pools, which are also slower "
                                                   "in NCHW, take %s more",
                                                   text_share(more)));
    finding->advice = arena_format(
        "%s The results stay the same, but for rounding.",
        finding_framework(finding) == PYTORCH
            ? "move the model and its input with .to(memory_format=torch.channels_last)."
            : "keep the images and the filters in NHWC, with the channels last.");
    LIST_ADD(findings, finding);
    return findings;
}

const struct rule layout_conversion = {
    .name = "layout-conversion",
    .summary = "cuDNN converts tensors from NCHW and back around each convolution.",
    .why = "Convolutions on tensor cores need the channels last. For any other layout, cuDNN "
           "copies the input before each one and the output after it.",
    .fires = "The converting kernels take 4% of a step. The bound on the saving is their time, "
             "with that of the batch norms and pools in NCHW, and the host's time in those "
             "launches. It is a warning from a tenth of a step, and only in half precision.",
    .fix = "Keep the model and its input in NHWC, which PyTorch calls channels_last.",
    .caveat = "view() fails on such a tensor where reshape() works, and an operator that lacks a "
              "kernel for the layout converts it back.",
    .blame = BLAME_USER,
    .spared_on_host = EDIT_NO_HOST_TIME,
    .find = find,
};
