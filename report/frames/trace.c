#include "frames/trace.h"

#include "base/text.h"
#include "code/runtime_code.h"
#include "code/tail_calls.h"
#include "frames/backward.h"
#include "frames/cells.h"
#include "frames/origin.h"
#include "frames/source.h"
#include "symbols/lines.h"
#include "symbols/names.h"

static const char DEVICE_STUB[] = "__device_stub_";

struct builder {
    struct symbolizer *symbolizer;
    const struct stack *stack;
    frame_list *frames;
};

static void add_frame(const struct builder *builder, struct frame frame) {
    struct symbolizer *symbolizer = builder->symbolizer;
    frame.source = frame.is_python ? cells_find(symbolizer->cells, frame.file) : NULL;
    if (!frame.source && frame.file)
        frame.source = source_named(&symbolizer->sources, &frame);
    if (frame.is_python) /* Python keeps the ./ and ../ of the path by which it found a file. */
        frame.file = frame.source->name;
    frame.origin = origin_of(&symbolizer->ownership, &frame,
                             frame.image ? frame.image->binary : NULL, builder->stack->has_python);
    if (frame.origin != ORIGIN_HIDDEN)
        LIST_ADD(*builder->frames, frame);
}

static void add_native(const struct builder *builder, struct image *image, uint64_t address) {
    struct frame frame = {.module = image->binary->path, .image = image, .address = address};
    const struct symbol *symbol = image_symbol_at(image, address);
    const char *symbol_name = symbol ? name_from_symbol(symbol->name) : NULL;
    position_list positions = lines_at(image, address);
    for (size_t i = 0; i < positions.count; i++) {
        struct position position = positions.items[i];
        frame.inline_depth = (uint32_t)(positions.count - 1 - i);
        /* DWARF has no qualified name for a function with internal linkage, but its symbol has. */
        frame.function = !frame.inline_depth && symbol_name ? symbol_name : position.function;
        frame.file = position.file;
        frame.line = position.line;
        add_frame(builder, frame);
    }
    if (!positions.count) {
        frame.function = symbol_name;
        add_frame(builder, frame);
    }
}

static void add_call(const struct builder *builder, const struct raw_frame *raw,
                     const struct raw_frame *callee) {
    enum origin origin =
        origin_of(&builder->symbolizer->ownership, &(struct frame){.module = raw->binary->path},
                  raw->binary, builder->stack->has_python);
    if (origin == ORIGIN_HIDDEN)
        return; /* without opening its file */
    struct images *images = &builder->symbolizer->images;
    uint64_t jump;
    if (origin == ORIGIN_USER && (callee || !builder->stack->is_sampled) &&
        tail_call_between(images, raw, callee, &jump))
        add_native(builder, image_of(images, raw->binary), jump);
    add_native(builder, image_of(images, raw->binary), raw->address - 1);
}

static uint64_t address_hash(const struct raw_frame *raw) {
    return raw ? hash_mix(hash_mix(1, (uintptr_t)raw->binary), raw->address) : 0;
}

/* A framework's stacks hold the same calls over and over, so each is worked out once. */
static frame_list frames_of_call(struct builder builder, const struct raw_frame *raw,
                                 const struct raw_frame *callee) {
    uint64_t key = hash_mix(address_hash(raw) + builder.stack->has_python +
                                2UL * (!callee && builder.stack->is_sampled),
                            address_hash(callee));
    builder.frames = index_get(&builder.symbolizer->calls, key);
    if (!builder.frames) {
        builder.frames = index_put(&builder.symbolizer->calls, key, NEW(frame_list));
        add_call(&builder, raw, callee);
    }
    return *builder.frames;
}

static void add_raw_frame(const struct builder *builder, size_t index) {
    const struct raw_frame *raw = &builder->stack->frames.items[index];
    if (raw->python_file) {
        add_frame(builder, (struct frame){raw->python_function, raw->python_file, raw->python_line,
                                          .module = origin_python_module(raw->python_file),
                                          .is_python = true});
    } else if (!raw->binary) {
        add_frame(builder, (struct frame){.module = "[generated code]"});
    } else {
        frame_list frames = frames_of_call(*builder, raw, index ? raw - 1 : NULL);
        FOR_EACH (frame, frames)
            LIST_ADD(*builder->frames, frame);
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
    struct image *image = frames->image;
    if (!image || !(image->binary->flags & MODULE_STATIC_RUNTIME) ||
        origin_is_nvidia_library(image->binary))
        return;
    for (size_t i = 0; i < trace->frames.count && i < MAX_RUNTIME_FRAMES; i++) {
        if (frames[i].image != image || frames[i].file)
            return;
        const char *api = frames[i].function;
        if (!api)
            api = runtime_code_api_at(image, frames[i].address);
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

/* Libraries generate code with exec(). It is the user's only while the user runs that text, as by
 * -c. */
static void mark_executed_text(struct trace *trace) {
    const struct frame *caller = NULL;
    bool runs_text = false;
    for (struct frame *frame = trace->frames.items + trace->frames.count;
         frame-- > trace->frames.items;) {
        bool is_text = frame->is_python && strcmp(frame->file, "<string>") == 0;
        if (is_text && !caller)
            return;
        if (is_text && (caller->origin != ORIGIN_USER ||
                        (strcmp(frame->function, "<module>") != 0 && !runs_text)))
            frame->origin = ORIGIN_DEPENDENCY;
        runs_text |= is_text && frame->origin == ORIGIN_USER;
        caller = frame->is_python ? frame : caller;
    }
}

static void find_landmarks(struct trace *trace) {
    trace->site = trace->frames.items;
    for (const struct frame *frame = trace->frames.items + trace->frames.count;
         frame-- > trace->frames.items;) {
        trace->hash = hash_mix(trace->hash, frame_hash(frame));
        trace->site = frame->origin != ORIGIN_CUDA ? frame : trace->site;
        trace->python = frame->is_python ? frame : trace->python;
        trace->user = frame->origin == ORIGIN_USER ? frame : trace->user;
    }
}

static struct trace *own_trace(struct symbolizer *symbolizer, const struct stack *stack) {
    struct trace *trace = NEW(struct trace);
    const struct builder builder = {symbolizer, stack, &trace->frames};
    for (size_t i = 0; i < stack->frames.count; i++)
        add_raw_frame(&builder, i);
    if (!trace->frames.count)
        add_frame(&builder, (struct frame){.module = "[unknown]"});
    mark_runtime_frames(trace);
    mark_launch_wrappers(trace);
    mark_executed_text(trace);
    find_landmarks(trace);
    if (stack->is_sampled) /* No frame of it makes a call that could be changed. */
        trace->site = trace->user ? trace->user : trace->python ? trace->python : trace->site;
    backward_name_node(trace, stack->first_process, &symbolizer->node_names);
    trace->own = trace;
    return trace;
}

const struct trace *trace_of(struct symbolizer *symbolizer, const struct stack *stack) {
    uint64_t key = hash_mix(0, (uintptr_t)stack);
    struct trace *trace = index_get(&symbolizer->traces, key);
    if (trace)
        return trace;
    trace = own_trace(symbolizer, stack);
    if (stack->caller)
        trace = backward_join(trace, trace_of(symbolizer, stack->caller));
    trace->unrefined = trace;
    return index_put(&symbolizer->traces, key, trace);
}

const char *kernel_name_at(struct symbolizer *symbolizer, const struct kernel *kernel,
                           const struct stack *stack) {
    if (kernel && kernel->symbol) { /* A generated kernel's name may well hold a dot. */
        uint64_t key = hash_mix(0, (uintptr_t)kernel);
        const char *name = index_get(&symbolizer->kernel_names, key);
        name = name                              ? name
               : name_is_mangled(kernel->symbol) ? name_from_symbol(kernel->symbol)
                                                 : kernel->symbol;
        return index_put(&symbolizer->kernel_names, key, (void *)name);
    }
    const struct symbol *stub =
        kernel && kernel->stub.binary
            ? image_symbol_at(image_of(&symbolizer->images, kernel->stub.binary),
                              kernel->stub.address)
            : NULL;
    if (stub) {
        const char *name = name_from_symbol(stub->name);
        const char *inner = kernel_of_stub(&(struct frame){.function = name});
        return inner ? inner : name;
    }
    FOR_EACH (frame, trace_of(symbolizer, stack)->frames)
        if (kernel_of_stub(&frame))
            return kernel_of_stub(&frame);
    return "(unnamed kernel)";
}

const struct frame *trace_caller(const struct trace *trace) {
    const struct frame *end = trace->frames.items + trace->frames.count;
    for (const struct frame *frame = trace_location(trace) + 1; frame < end; frame++)
        if (frame->origin == ORIGIN_USER && frame->line)
            return frame;
    return NULL;
}
