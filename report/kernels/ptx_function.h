/* Reads one function of a module of PTX. */
#pragma once

#include "kernels/ptx.h"
#include "kernels/ptx_tokens.h"

/* Spares decoding the same few hundred opcodes over and over. All zeroes is an empty one. */
struct opcode_cache {
    struct {
        uint64_t hash;
        struct opcode opcode;
    } slots[1024];
};

/* Reads from the token after the function's name to the one after its end. NULL for a mere
 * declaration, and for damaged text, which the input is then refused for. */
struct ptx_function *ptx_function_read(struct tokens *tokens, struct opcode_cache *cache,
                                       bool is_kernel);

/* The same, but keeps nothing. */
void ptx_function_skip(struct tokens *tokens);
