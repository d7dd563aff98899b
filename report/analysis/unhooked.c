/* The hooks that a run needed, and did not get. */
#include "analysis/coverage.h"
#include "base/amounts.h"
#include "base/text.h"
#include "common/files.h"

/* A pass on the caller's own thread has its line anyway. */
static bool is_on_engines_thread(const struct trace *trace) {
    const char *outermost = NULL;
    FOR_EACH (frame, trace->frames)
        if (frame.function && starts_with(frame.function, "torch::autograd::Engine::"))
            outermost = frame.function;
    return outermost && !starts_with(outermost, "torch::autograd::Engine::execute");
}

/* The library whose backward passes ran in the process without the shim hearing of their start, as
 * in a PyTorch that it does not know; or NULL. */
static const struct binary *unhooked_engine(struct symbolizer *symbolizer,
                                            const struct process *process) {
    enum { OUTERMOST_FRAMES = 8 };
    FOR_EACH (site, process->sites)
        if (site_is_in_backward_pass(site))
            return NULL;
    FOR_EACH (site, process->sites) {
        size_t count = site->stack->frames.count;
        for (size_t i = less(count, OUTERMOST_FRAMES); i < count; i++) {
            const struct binary *binary = site->stack->frames.items[i].binary;
            if (binary && starts_with(path_basename(binary->path), "libtorch") &&
                is_on_engines_thread(trace_of(symbolizer, site->stack)))
                return binary;
        }
    }
    return NULL;
}

void coverage_add_unhooked(struct coverage *coverage, struct symbolizer *symbolizer,
                           const struct run *run) {
    const struct binary *engine = NULL;
    FOR_EACH (process, run->processes)
        engine = engine ? engine : unhooked_engine(symbolizer, process);
    if (engine)
        LIST_ADD(coverage->blind_spots,
                 (struct blind_spot){engine->path,
                                     "the hook on Engine::execute did not attach, so calls in "
                                     "backward passes lack the line that called backward()",
                                     false});
}
