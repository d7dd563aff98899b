#include "engine/kernel_traces.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/text.h"
#include "frames/origin.h"
#include "frames/source.h"
#include "symbols/names.h"

/* With -rdc, nvcc puts the length and the name of its module before a static function's symbol. */
const char *kernel_name_of_symbol(const char *symbol) {
    static const char prefix[] = "__nv_static_";
    char *module = NULL;
    size_t length = starts_with(symbol, prefix) ? strtoul(symbol + strlen(prefix), &module, 10) : 0;
    bool has_prefix = length && strlen(module) > 2 && length < strlen(module) - 2;
    return name_from_symbol(has_prefix ? module + length + 2 : symbol);
}

bool kernel_is_from_nvidia_templates(const char *name) {
    static const char *const scopes[] = {"cub::", "thrust::", "cuda::", NULL};
    return starts_with_any(name, scopes);
}

/* A toolkit may lie anywhere, but its headers for device code have these names. */
static bool is_toolkit_header(const char *file) {
    static const char *const patterns[] = {
        "*/targets/*-linux/include/*", "*/include/sm_[0-9]*.h?(pp)",
        "*/include/cuda_@(fp|bf|pipeline|awbarrier)*", "*/include/device_*functions.h?(pp)",
        "*/include/@(cooperative_groups|curand_|mma.h|vector_functions|texture_|surface_)*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], file, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static struct frame frame_at(struct symbolizer *symbolizer,
                             const struct inspected_function *inspected,
                             struct device_place place) {
    const char *symbol = place.symbol ? place.symbol->text : inspected->function->symbol;
    struct frame frame = {.function = symbol ? kernel_name_of_symbol(symbol) : NULL,
                          .module = inspected->image->binary->path,
                          .image = inspected->image};
    if (place.line && place.file->text) {
        frame.file = place.file->text;
        frame.line = place.line;
        frame.source = source_named(&symbolizer->sources, &frame);
    }
    /* The module is left unnamed: to inspect a library of NVIDIA's is to ask about its kernels. */
    frame.origin =
        frame.file && is_toolkit_header(frame.source->name)
            ? ORIGIN_CUDA
            : origin_of(&symbolizer->ownership, &frame, &(struct binary){.path = ""}, false);
    return frame;
}

static const struct frame *innermost(const struct trace *trace, size_t count, enum origin worst) {
    for (size_t i = 0; i < count; i++)
        if (trace->frames.items[i].origin <= worst)
            return &trace->frames.items[i];
    return NULL;
}

/* Source that was only ever a string has no place to show, and its launch stands in for it. */
static bool has_source(const struct trace *trace) {
    FOR_EACH (frame, trace->frames)
        if (frame.origin != ORIGIN_CUDA && frame.source && frame.source->path)
            return true;
    return false;
}

const struct trace *kernel_trace_of(struct symbolizer *symbolizer,
                                    const struct inspected_function *inspected,
                                    const struct placed_flaw *placed) {
    struct trace *trace = NEW(struct trace);
    trace->own = trace;
    FOR_EACH (place, placed->places)
        LIST_ADD(trace->frames, frame_at(symbolizer, inspected, place));
    /* The compiler sometimes loses the line that a header's code was inlined at. */
    if (!innermost(trace, trace->frames.count, ORIGIN_DEPENDENCY))
        LIST_ADD(trace->frames, frame_at(symbolizer, inspected, inspected->function->place));
    if (inspected->is_kept && !has_source(trace))
        trace->frames.count = 0;
    size_t on_device = trace->frames.count;
    const struct trace *launch =
        inspected->launch ? trace_of(symbolizer, inspected->launch->stack) : NEW(struct trace);
    FOR_EACH (frame, launch->frames)
        if (frame.origin != ORIGIN_CUDA)
            LIST_ADD(trace->frames, frame);

    trace->user = innermost(trace, trace->frames.count, ORIGIN_USER);
    trace->site = on_device ? innermost(trace, on_device, ORIGIN_USER) : trace->user;
    trace->site = trace->site ? trace->site : innermost(trace, on_device, ORIGIN_DEPENDENCY);
    trace->site = trace->site ? trace->site : trace->frames.items;
    trace->hash = hash_text(frame_hash(trace->site), name_abridged(inspected->kernel));
    return trace;
}
