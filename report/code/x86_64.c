/* disassembly.h for x86-64, with Capstone. */
#include <capstone.h>

#include "base/fail.h"
#include "code/disassembly.h"

enum { MAX_FUNCTION_BYTES = 4 << 20, PLT_ENTRY_BYTES = 16, CALL = 0xe8, CALL_BYTES = 5 };

static enum flow flow_of(csh capstone, const cs_insn *decoded) {
    if (decoded->id == X86_INS_JMP)
        return FLOW_JUMP;
    if (decoded->id == X86_INS_NOP)
        return FLOW_PADDING;
    if (decoded->id == X86_INS_UD2 || decoded->id == X86_INS_HLT || decoded->id == X86_INS_INT3)
        return FLOW_TRAP;
    return cs_insn_group(capstone, decoded, CS_GRP_CALL)   ? FLOW_CALL
           : cs_insn_group(capstone, decoded, CS_GRP_JUMP) ? FLOW_BRANCH
           : cs_insn_group(capstone, decoded, CS_GRP_RET)  ? FLOW_RETURN
                                                           : FLOW_NEXT;
}

static struct instruction reduce(csh capstone, const cs_insn *decoded) {
    struct instruction instruction = {decoded->address, (uint8_t)decoded->size,
                                      .flow = flow_of(capstone, decoded)};
    const cs_x86 *x86 = &decoded->detail->x86;
    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
         operand++) {
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            instruction.operand = decoded->address + decoded->size + (uint64_t)operand->mem.disp;
        if (operand->type == X86_OP_IMM && instruction.flow != FLOW_NEXT)
            instruction.target = (uint64_t)operand->imm;
        if (operand->type == X86_OP_IMM && decoded->id == X86_INS_MOV &&
            x86->operands[0].type == X86_OP_MEM)
            instruction.constant = (uint64_t)operand->imm;
    }
    return instruction;
}

void disassemble(instruction_list *code, struct binary *binary, struct symbol function) {
    static csh capstone;
    static cs_insn *decoded;
    if (!decoded && (cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) != CS_ERR_OK ||
                     cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON) != CS_ERR_OK ||
                     !(decoded = cs_malloc(capstone))))
        fail("the Capstone library cannot decode x86-64");
    size_t size;
    const uint8_t *bytes = image_bytes(image_of(binary), function.start, &size);
    size = function.size < size ? function.size : size;
    size = size < MAX_FUNCTION_BYTES ? size : MAX_FUNCTION_BYTES;
    for (uint64_t address = function.start;
         size && cs_disasm_iter(capstone, &bytes, &size, &address, decoded);)
        LIST_ADD(*code, reduce(capstone, decoded));
}

const char *disassembly_callee(struct binary *binary, const struct instruction *instruction) {
    if (!instruction->target)
        return instruction->operand ? image_import_at(image_of(binary), instruction->operand)
                                    : NULL;
    instruction_list stub = {0};
    disassemble(&stub, binary, (struct symbol){NULL, instruction->target, PLT_ENTRY_BYTES});
    for (size_t i = 0; i < stub.count && i < 2; i++) /* It may begin with endbr64. */
        if (stub.items[i].flow == FLOW_JUMP && stub.items[i].operand)
            return image_import_at(image_of(binary), stub.items[i].operand);
    const struct symbol *symbol = image_symbol_at(binary, instruction->target);
    return symbol ? symbol->name : NULL;
}

uint64_t disassembly_call_before(struct binary *binary, uint64_t return_address) {
    size_t size;
    const uint8_t *bytes = image_bytes(image_of(binary), return_address - CALL_BYTES, &size);
    if (size < CALL_BYTES || bytes[0] != CALL)
        return 0;
    int32_t distance;
    memcpy(&distance, bytes + 1, sizeof distance);
    return return_address + (uint64_t)(int64_t)distance;
}
