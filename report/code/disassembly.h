/* The machine code of one function, reduced to where it jumps and what it refers to. */
#pragma once

#include "symbols/image.h"

enum flow {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_CALL,
    FLOW_BRANCH, /* to the target or the next instruction */
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
};

struct instruction {
    uint64_t address;
    uint8_t size;
    enum flow flow;
    uint64_t target;   /* of a direct call or jump; 0 for an indirect one */
    uint64_t operand;  /* an address relative to the instruction pointer, or 0 */
    uint64_t constant; /* that the instruction stores to memory, or 0 */
};

typedef LIST(struct instruction) instruction_list;

/* Whether it jumps out of a function. An indirect jump may, and so counts. */
static inline bool instruction_leaves(struct instruction instruction, struct symbol function) {
    return (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
           instruction.target - function.start >= function.size;
}

/* Appends a function's instructions. Stops at bytes that are not code. */
void disassemble(instruction_list *code, struct binary *binary, struct symbol function);

/* The mangled name of what a call or jump leads to, through the PLT if need be; or NULL. */
const char *disassembly_callee(struct binary *binary, const struct instruction *instruction);

/* Where a call instruction that ends at this address leads, if it is a direct one; or 0. */
uint64_t disassembly_call_before(struct binary *binary, uint64_t return_address);
