/* The kernels and device functions of one file, and what is slow in each. */
#pragma once

#include "base/index.h"
#include "kernels/flaw.h"
#include "kernels/input.h"
#include "kernels/warp.h"

/* A module lists its files and the names of inlined functions last, so these are filled in late.
 * The text stays NULL if it never does. */
struct late_text {
    const char *text;
};

struct device_place {
    const struct late_text *file;
    const struct late_text *symbol; /* of an inlined function, or NULL */
    uint32_t line;
};

struct placed_flaw {
    struct flaw flaw;
    LIST(struct device_place) places; /* innermost first; empty without line information */
};

/* What the machine code for one architecture needs. */
struct resources {
    uint32_t architecture, registers;
    uint64_t stack_bytes;
};

/* All builds of one function, for whichever architectures. */
struct device_function {
    const char *symbol;
    bool is_kernel, has_ptx, has_machine_code;
    /* Code for -rdc lists a stack of 0. Once it is linked, it is listed again with the true one. */
    bool is_relocatable, is_listed_twice;
    bool is_debug_build, is_too_large; /* It is then not judged. */
    struct device_place place;         /* of its head; the line is 0 without line information */
    uint64_t local_bytes;              /* of the arrays in its PTX */
    uint32_t ptx_architecture;         /* the oldest that there is PTX for */
    LIST(uint64_t) callees;            /* the hashes of their symbols */
    struct resources least, most;      /* by their stacks */
    LIST(struct placed_flaw) flaws;
};

/* All zeroes is an empty one, which takes every function. */
struct device_code {
    /* If there are any, only these kernels are read, each for its launch. */
    struct index wanted; /* struct warp_launch, by the hash of a symbol */
    LIST(struct device_function *) functions;
    struct index by_symbol;
    bool is_in_relocatable; /* the module that is being read */
    uint32_t architecture;  /* of the same */
    uint32_t modules;       /* of PTX */
};

static inline uint64_t device_symbol_hash(const char *symbol) {
    return hash_text(0, symbol);
}

/* The function of that name, which is added if it is new. */
static inline struct device_function *device_code_function(struct device_code *code,
                                                           const char *symbol, size_t length) {
    uint64_t key = hash_bytes(0, symbol, length);
    struct device_function *function = index_get(&code->by_symbol, key);
    if (!function) {
        function = index_put(&code->by_symbol, key, NEW(struct device_function));
        function->symbol = arena_copy(symbol, length);
        LIST_ADD(code->functions, function);
    }
    return function;
}

/* Reads what cuobjdump lists, or a file of PTX, to its end or its first problem. */
void device_code_read_listing(struct device_code *code, struct input *input);

/* Reads one module of PTX, from the input's current line. */
void device_code_read_ptx(struct device_code *code, struct input *input);

/* Call this once, after all has been read. It weighs the flaws against the machine code's stack.
 * With `is_any_architecture`, one build that spills is enough; otherwise all must. */
void device_code_complete(struct device_code *code, bool is_any_architecture);

/* The function, and all that it calls directly or through others. */
typedef LIST(struct device_function *) device_function_list;
device_function_list device_code_reach(const struct device_code *code,
                                       struct device_function *from);
