/* One frame of a stack, with its names, its line and its owner. */
#pragma once

#include "symbols/image.h"

enum origin {
    ORIGIN_USER,
    ORIGIN_DEPENDENCY,
    ORIGIN_CUDA,   /* NVIDIA's libraries, headers and generated code */
    ORIGIN_HIDDEN, /* the shim, and the C code of the Python interpreter */
};

struct frame {
    const char *function, *file; /* either may be NULL */
    uint32_t line;               /* 0 if unknown */
    uint32_t inline_depth;       /* 0 for the function that holds the code */
    const char *module;
    bool is_python;
    enum origin origin;
    struct image *image;              /* NULL for Python and for generated code */
    struct source *source;            /* of `file`; see frames/source.h */
    uint64_t address;                 /* inside the call instruction */
    const char *backward_node, *part; /* only at a trace's location; see struct trace */
};

/* Equal for frames at one source line, or without lines in one function. */
uint64_t frame_hash(const struct frame *frame);
