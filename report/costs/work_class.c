#include "costs/work_class.h"

#include <string.h>

#include "frames/pytorch.h"

#define WORDS(...)                                                                                 \
    (const char *const[]) {                                                                        \
        __VA_ARGS__, NULL                                                                          \
    }

/* clang-format off */
/* The first that has a part of the operator's name or of the kernel's. A convolution may run as a
 * product and needs its layout converted, so the order matters. */
static const struct {
    const char *name;
    const char *const *operators, *const *kernels;
} classes[] = {
    {"collective", WORDS("allreduce"), WORDS("nccl", "nvshmem", "all_reduce", "allreduce")},
    {"layout", WORDS("contiguous", "reshape", "flatten"), WORDS("nchwToNhwc", "nhwcToNchw", "tensorTransform", "convertTensor", "transpose_kernel", "transposeKernel")},
    {"attention", WORDS("attention"), WORDS("attention", "attn", "flash", "fmha", "sdpa")},
    {"convolution", WORDS("convolution", "conv1d", "conv2d", "conv3d", "conv_transpose"), WORDS("convol", "conv2d", "conv3d", "fprop", "dgrad", "wgrad", "winograd")},
    {"matmul", WORDS("_scaled_mm"), WORDS("gemm", "gemv", "nvjet", "matmul", "splitKreduce", "triton_tem_", "_mm_")},
    {"layout", WORDS("permute"), WORDS("transpos", "permute", "CatArray")},
    {"elementwise", WORDS("dropout"), WORDS("elementwise", "triton_poi_", "axpy", "scal_kernel", "loop_")},
    {"reduction", WORDS("norm", "softmax", "pool", "_loss", "cross_entropy"), WORDS("reduc", "softmax", "_norm", "scan", "bn_fw", "bn_bw", "triton_red_", "triton_per_", "dot_kernel", "nrm2", "cupy_sum")},
    {"elementwise", WORDS("_foreach_", "_fused_"), WORDS("multi_tensor_apply", "cupy_", "for_each", "transform")},
};
/* clang-format on */

static bool has_any(const char *name, const char *const parts[]) {
    while (name && *parts && !strcasestr(name, *parts))
        parts++;
    return name && *parts;
}

const char *work_class(struct symbolizer *symbolizer, const struct charge *charge) {
    const struct api *api = charge->site->api;
    if (api->class != CLASS_LAUNCH && !charge->kernel)
        return api->class == CLASS_GRAPH_LAUNCH ? "graph"
               : api_copies(api->class)         ? "copy"
                                                : "other";
    const char *kernel = kernel_name_at(
        symbolizer, charge->kernel ? charge->kernel : charge->site->kernel, charge->site->stack);
    const char *operation = trace_operator(charge_trace(symbolizer, charge));
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (has_any(operation, classes[i].operators) || has_any(kernel, classes[i].kernels))
            return classes[i].name;
    return "other";
}
