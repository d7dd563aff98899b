#include "code/tail_calls.h"

#include "code/disassembly.h"

static bool leads_to(struct binary *binary, const struct instruction *jump,
                     const struct symbol *callee) {
    const char *name = disassembly_callee(binary, jump);
    return name && (callee ? strcmp(name, callee->name) == 0 : api_by_symbol(name) != NULL);
}

static uint64_t find_jump(struct binary *binary, uint64_t called, const struct symbol *callee) {
    const struct symbol *skipped = image_symbol_at(binary, called);
    if (!skipped || skipped->start != called || api_by_symbol(skipped->name))
        return 0;
    instruction_list code = {0};
    disassemble(&code, binary, *skipped);
    uint64_t found = 0;
    FOR_EACH (instruction, code) {
        if (instruction_leaves(instruction, *skipped) && leads_to(binary, &instruction, callee)) {
            if (found)
                return 0;
            found = instruction.address;
        }
    }
    return found;
}

bool tail_call_between(const struct place *caller, const struct place *callee, uint64_t *jump) {
    static struct index answers;
    uint64_t called = disassembly_call_before(caller->binary, caller->address);
    const struct symbol *inner = called && callee && callee->binary
                                     ? image_symbol_at(callee->binary, callee->address - 1)
                                     : NULL;
    if (!called || (callee && (!inner || inner->start == called || strstr(inner->name, ".cold"))))
        return false;
    uint64_t key = hash_mix((uintptr_t)caller->binary + called, (uintptr_t)inner);
    uint64_t *answer = index_get(&answers, key);
    if (!answer) {
        answer = index_put(&answers, key, NEW(uint64_t));
        *answer = find_jump(caller->binary, called, inner);
    }
    *jump = *answer;
    return *answer;
}
