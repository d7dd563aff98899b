#include "symbols/trace.h"

#include "base/text.h"
#include "code/runtime_code.h"
#include "code/tail_calls.h"
#include "symbols/lines.h"
#include "symbols/names.h"
#include "symbols/origin.h"

static const char DEVICE_STUB[] = "__device_stub_";

static void add_frame(struct trace *trace, struct frame frame, bool has_python_frames) {
    frame.origin = origin_of(&frame, has_python_frames);
    if (frame.origin != ORIGIN_HIDDEN)
        LIST_ADD(trace->frames, frame);
}

static void add_native(struct trace *trace, struct binary *binary, uint64_t address,
                       bool has_python_frames) {
    struct frame frame = {.module = binary->path, .binary = binary, .address = address};
    if (origin_of(&frame, has_python_frames) == ORIGIN_HIDDEN)
        return; /* without opening its file */
    const struct symbol *symbol = image_symbol_at(binary, address);
    const char *symbol_name = symbol ? name_from_symbol(symbol->name) : NULL;
    position_list positions = lines_at(binary, address);
    for (size_t i = 0; i < positions.count; i++) {
        struct position position = positions.items[i];
        frame.inline_depth = (uint32_t)(positions.count - 1 - i);
        /* DWARF has no qualified name for a function with internal linkage, but its symbol has. */
        frame.function = !frame.inline_depth && symbol_name ? symbol_name : position.function;
        frame.file = position.file;
        frame.line = position.line;
        add_frame(trace, frame, has_python_frames);
    }
    if (!positions.count) {
        frame.function = symbol_name;
        add_frame(trace, frame, has_python_frames);
    }
}

static void add_place(struct trace *trace, const struct stack *stack, size_t index) {
    const struct place *place = &stack->places.items[index];
    if (place->python_file) {
        add_frame(trace,
                  (struct frame){place->python_function, place->python_file, place->python_line,
                                 origin_python_module(place->python_file), .is_python = true},
                  true);
    } else if (!place->binary) {
        add_frame(trace, (struct frame){.module = "[generated code]"}, stack->has_python);
    } else {
        struct frame bare = {.module = place->binary->path, .binary = place->binary};
        uint64_t jump;
        if (origin_of(&bare, stack->has_python) == ORIGIN_USER &&
            tail_call_between(place, index ? place - 1 : NULL, &jump))
            add_native(trace, place->binary, jump, stack->has_python);
        add_native(trace, place->binary, place->address - 1, stack->has_python);
    }
}

/* The kernel whose stub this is, by the name that nvcc or Clang gives such a stub; or NULL. */
static const char *kernel_of_stub(const struct frame *frame) {
    const char *name = frame->function;
    if (!name || !starts_with(name, DEVICE_STUB))
        return NULL;
    name += strlen(DEVICE_STUB);
    return starts_with(name, "_Z") ? name_from_symbol(name) : name + (*name == '_');
}

/* A launch goes through a host function with the kernel's name and line, and then its stub. */
static void mark_launch_wrappers(struct trace *trace) {
    const char *kernel = NULL;
    for (struct frame *frame = trace->frames.items;
         frame < trace->frames.items + trace->frames.count; frame++) {
        if (kernel && frame->function && strcmp(name_unqualified(frame->function), kernel) == 0)
            frame->origin = ORIGIN_CUDA;
        if (frame->origin != ORIGIN_CUDA)
            return;
        kernel = kernel_of_stub(frame) ? name_unqualified(kernel_of_stub(frame)) : kernel;
    }
}

/* A driver call from a static runtime has the runtime's frames above it, in the user's binary. */
static void mark_runtime_frames(struct trace *trace) {
    enum { MAX_RUNTIME_FRAMES = 12 };
    struct frame *frames = trace->frames.items;
    struct binary *binary = frames->binary;
    if (!binary || !(binary->flags & MODULE_STATIC_RUNTIME) || origin_is_nvidia_library(binary))
        return;
    for (size_t i = 0; i < trace->frames.count && i < MAX_RUNTIME_FRAMES; i++) {
        if (frames[i].binary != binary || frames[i].file)
            return;
        const char *api = frames[i].function;
        if (!api)
            api = runtime_code_api_at(binary, frames[i].address);
        else if (!i || frames[i - 1].origin != ORIGIN_CUDA || !starts_with(api, "cuda"))
            api = NULL;
        if (api) {
            frames[i].function = api;
            for (size_t inner = 0; inner <= i; inner++)
                frames[inner].origin = ORIGIN_CUDA;
            return;
        }
    }
}

uint64_t frame_hash(const struct frame *frame) {
    if (frame->file)
        return hash_text(frame->line, frame->file);
    return frame->function ? hash_text(hash_text(0, frame->module), frame->function)
                           : hash_text(frame->address, frame->module);
}

const struct trace *trace_of(struct stack *stack) {
    if (stack->trace)
        return stack->trace;
    struct trace *trace = stack->trace = NEW(struct trace);
    for (size_t i = 0; i < stack->places.count; i++)
        add_place(trace, stack, i);
    if (!trace->frames.count)
        add_frame(trace, (struct frame){.module = "[unknown]"}, false);
    mark_runtime_frames(trace);
    mark_launch_wrappers(trace);

    trace->site = trace->frames.items;
    for (const struct frame *frame = trace->frames.items + trace->frames.count;
         frame-- > trace->frames.items;) {
        trace->hash = hash_mix(trace->hash, frame_hash(frame));
        trace->site = frame->origin != ORIGIN_CUDA ? frame : trace->site;
        trace->python = frame->is_python ? frame : trace->python;
        trace->user = frame->origin == ORIGIN_USER ? frame : trace->user;
    }
    return trace;
}

const char *kernel_name(const struct kernel *kernel, struct stack *launched_from) {
    if (kernel && kernel->symbol) /* A generated kernel's name may well hold a dot. */
        return starts_with(kernel->symbol, "_Z") ? name_from_symbol(kernel->symbol)
                                                 : kernel->symbol;
    const struct symbol *stub = kernel && kernel->stub.binary
                                    ? image_symbol_at(kernel->stub.binary, kernel->stub.address)
                                    : NULL;
    if (stub) {
        const char *name = name_from_symbol(stub->name);
        const char *inner = kernel_of_stub(&(struct frame){.function = name});
        return inner ? inner : name;
    }
    FOR_EACH (frame, trace_of(launched_from)->frames)
        if (kernel_of_stub(&frame))
            return kernel_of_stub(&frame);
    return "(unnamed kernel)";
}
