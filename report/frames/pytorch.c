#include "frames/pytorch.h"

#include <fnmatch.h>

#include "base/text.h"
#include "common/files.h"

static const struct frame *end_of_library(const struct trace *trace) {
    return trace->user ? trace->user : trace->frames.items + trace->frames.count;
}

bool trace_is_pytorchs(const struct trace *trace) {
    for (const struct frame *frame = trace->frames.items; frame < end_of_library(trace); frame++)
        if (starts_with(path_basename(frame->module),
                        frame->is_python ? "torch._inductor" : "libtorch_c"))
            return true;
    return false;
}

/* The name of an overload follows that of its operator, as in sum_dim_IntList. */
static const char *without_overload(char *name) {
    static const char overloads[] = "@([A-Z]*|dim?(s)|int|float|dtype|layout|device|other|out|self|"
                                    "default|vec|correction|start|step|stable|using)";
    for (char *bar = strchr(name + 1, '_'); bar; bar = strchr(bar + 1, '_'))
        if (fnmatch(overloads, arena_copy(bar + 1, strcspn(bar + 1, "_")), FNM_EXTMATCH) == 0)
            return arena_copy(name, (size_t)(bar - name));
    return name;
}

const char *trace_operator(const struct trace *trace) {
    static const char scope[] = "at::_ops::";
    const char *outermost = NULL;
    for (const struct frame *frame = trace->frames.items; frame < end_of_library(trace); frame++) {
        if (frame->is_python ||
            (frame->function && starts_with(frame->function, "torch::autograd::Engine::")))
            break;
        if (frame->function && starts_with(frame->function, scope))
            outermost = frame->function + strlen(scope);
    }
    return outermost && *outermost != ':' && *outermost
               ? without_overload(arena_copy(outermost, strcspn(outermost, ":")))
               : NULL;
}

const struct frame *trace_library_frame(const struct trace *trace) {
    for (const struct frame *frame = trace->frames.items; frame < end_of_library(trace); frame++)
        if (frame->is_python && strstr(frame->file, "-packages/") &&
            !starts_with(frame->module, "torch."))
            return frame;
    return NULL;
}

/* clang-format off */
/* Phases nest, as when an optimiser calls the closure that runs the model. The earlier one wins. */
static const struct {
    const char *name;
    const char *const *functions, *const *files;
} phases[] = {
#define WORDS(...) (const char *const[]){__VA_ARGS__, NULL}
    {"evaluation", WORDS("evaluate", "evaluation_loop", "prediction_step", "_run_evaluate"), WORDS("/evaluation_loop.py")},
    {"saving", WORDS("_save_checkpoint", "save_checkpoint", "save_model", "save_pretrained"), WORDS("torch/serialization.py")},
    {"backward", WORDS("backward", "torch::autograd::Engine::evaluate_function"), WORDS("torch/autograd/graph.py")},
    {"forward", WORDS("forward", "compute_loss", "_call_impl"), WORDS("/loss/")},
    {"data", WORDS("_prepare_inputs", "get_batch_samples", "send_to_device", "batch_to_device"), WORDS("/data/", "/data_loader.py", "/fetchers.py")},
    {"optimiser", WORDS("optimizer_step", "zero_grad", "_clip_grad_norm"), WORDS("/optim/", "/optimizer.py", "/clip_grad.py", "/grad_scaler.py")},
    {"logging", WORDS("log", "log_dict", "log_metrics", "_maybe_log_save_evaluate"), WORDS("/loggers/", "/logger_connector/", "/progress/")},
};
/* clang-format on */

const char *trace_phase(const struct trace *trace) {
    size_t first = COUNT_OF(phases);
    for (const struct frame *frame = trace->frames.items; frame < end_of_library(trace); frame++) {
        const char *package = frame->is_python ? strstr(frame->file, "-packages/") : NULL;
        for (size_t i = 0; frame->function && i < first; i++)
            if (equals_any(frame->function, phases[i].functions) ||
                (package && contains_any(package, phases[i].files)))
                first = i;
    }
    return first < COUNT_OF(phases) ? phases[first].name : NULL;
}
