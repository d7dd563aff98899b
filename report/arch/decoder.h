/* Decodes machine code. The folder of each processor implements this. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* Decodes the instruction at the start of `bytes`. False if that is not code. */
bool decode_instruction(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *instruction);

/* Without decoding: the `operand` of an instruction, if its last `decode_operand_bytes` are here.
 */
uint64_t decode_possible_operand(const uint8_t *bytes, uint64_t address);
extern const size_t decode_operand_bytes;

/* If the code is an entry of the PLT, the address of the slot that it jumps through; or 0. */
uint64_t decode_plt_slot(const uint8_t *bytes, size_t size, uint64_t address);

/* The size of a direct call. */
extern const size_t decode_call_bytes;
