/* A stack with names and lines, and with each frame's owner. */
#pragma once

#include "profile/model.h"

enum origin {
    ORIGIN_USER,
    ORIGIN_DEPENDENCY,
    ORIGIN_CUDA,   /* NVIDIA's libraries, headers and generated code */
    ORIGIN_HIDDEN, /* the shim, and the C code of the Python interpreter */
};

struct frame {
    const char *function, *file; /* either may be NULL */
    uint32_t line;               /* 0 if unknown */
    const char *module;
    bool is_python;
    enum origin origin;
    struct binary *binary;
    uint64_t address;      /* inside the call instruction */
    uint32_t inline_depth; /* 0 for the function that holds the code */
};

struct trace {
    LIST(struct frame) frames;  /* innermost first, none hidden, never empty */
    const struct frame *site;   /* the innermost that is not CUDA's, or else the first */
    const struct frame *user;   /* the innermost of the user's own, or NULL */
    const struct frame *python; /* the innermost Python frame, or NULL */
    uint64_t hash;              /* equal for stacks that are the same in the source */
};

const struct trace *trace_of(struct stack *stack);

/* The frame to send the user to: their own code where there is any. */
static inline const struct frame *trace_location(const struct trace *trace) {
    return trace->user && (trace->user->line || !trace->site->line) ? trace->user : trace->site;
}

/* Equal for frames at one source line, or without lines in one function. */
uint64_t frame_hash(const struct frame *frame);

const char *kernel_name(const struct kernel *kernel, struct stack *launched_from);
