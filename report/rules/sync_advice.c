#include "rules/sync_advice.h"

#include "engine/site_stats.h"
#include "engine/wording.h"

static const char *library_advice(const char *library) {
    if (strcmp(library, "Thrust") == 0)
        return "Thrust's algorithms wait for their work. Run them with thrust::cuda::par_nosync, "
               "and use CUB for one that returns a value, so that it stays on the device.";
    if (strcmp(library, "cuBLAS") == 0 || strcmp(library, "cuSPARSE") == 0)
        return arena_format(
            "%s waits so as to return a value on the host. Set the handle's pointer "
            "mode to the device, and give it device memory for the value.",
            library);
    return arena_format("%s waits inside its own call, and only its authors can change that. Call "
                        "it less often, on larger batches.",
                        library);
}

static const char *upload_advice(enum framework framework) {
    return framework == PYTORCH
               ? "this upload first waits for all queued work. Make the tensor on the device, "
                 "upload it once outside the loop, or pin it and pass non_blocking=True."
               : "this upload first waits for all queued work. Upload once outside the loop, or "
                 "asynchronously from pinned memory, which must then be left alone until it has "
                 "ended.";
}

static const char *read_back_advice(enum framework framework) {
    switch (framework) {
    case PYTORCH:
        return "keep the values on the device: torch.stack() them and call .item() or .tolist() "
               "once. Python code that branches on one needs torch.where() instead.";
    case CUPY:
    case JAX:
        return "keep the values on the device: stack them and fetch the array once. Python code "
               "that branches on one needs where() instead.";
    case NUMBA:
        return "keep the results in a device array, and call copy_to_host() or synchronize() once "
               "for many launches.";
    default:
        return "keep the results on the device, and wait or read back once for many launches. "
               "Errors then show up later.";
    }
}

/* The user has not written the wait, but has chosen the operator. */
static const char *backward_advice(const char *node) {
    return arena_format("%s waits for the GPU inside the backward pass. Find the operator whose "
                        "result has that grad_fn, and use one that needs no value on the host, "
                        "such as torch.where() for a boolean mask.",
                        node);
}

const char *sync_advice(const struct finding *finding) {
    const char *library = trace_enclosing_library(finding->trace);
    if (library)
        return library_advice(library);
    if (finding_formats_a_tensor(finding))
        return "to print or format a tensor reads it back. Do so only every few steps, or not at "
               "all inside the loop.";
    if (finding->trace->backward_node && !finding->trace->own->python)
        return backward_advice(finding->trace->backward_node);
    enum framework framework = finding_framework(finding);
    const char *advice = finding->primary->direction == TO_DEVICE ? upload_advice(framework)
                         : site_is_copy(finding->primary) || framework != PYTORCH
                             ? read_back_advice(framework)
                             : "drop the wait, or make it once for many steps: PyTorch keeps the "
                               "work of a stream in order. Errors then show up later.";
    return wording_for_owner(finding, advice);
}

const char *lone_sync_advice(const struct finding *finding) {
    if (trace_enclosing_library(finding->trace) || finding_formats_a_tensor(finding) ||
        finding->primary->direction != TO_HOST)
        return sync_advice(finding);
    return wording_for_owner(finding, "unless the next step depends on this value, leave it on the "
                                      "device, and fetch it only every few steps or at the end.");
}
