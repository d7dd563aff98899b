#include "stack/unwind.h"

#include "base/memory.h"
#include "modules/modules.h"
#include "stack/backward_pass.h"
#include "stack/cfi.h"

struct walk {
    struct unwind *result;
    uintptr_t base;
    uintptr_t pc, sp;
    uintptr_t fp_slot; /* where the current frame's frame pointer is saved; 0 if unknown */
    uintptr_t readable_page;
};

/* Wrong unwind tables exist, and must not crash the host. */
static bool load(struct walk *walk, uintptr_t address, uintptr_t *value) {
    if (address < walk->base || address % sizeof *value)
        return false;
    if (page_floor(address) != walk->readable_page && !memory_is_readable(address))
        return false;
    walk->readable_page = page_floor(address);
    *value = *(const uintptr_t *)address;
    walk->result->checks[walk->result->check_count++] =
        (struct stack_check){(const uintptr_t *)address, *value};
    return true;
}

static bool find_rule(uintptr_t return_address, struct frame_rule *rule) {
    uintptr_t pc = return_address - 1; /* A call can be the last instruction of its function. */
    const struct module *module = module_find(pc);
    const Elf64_Phdr *table = module ? module_segment(module, PT_GNU_EH_FRAME) : NULL;
    return table && cfi_find_rule((const uint8_t *)(module->bias + table->p_vaddr), pc, rule);
}

/* A frame of fixed size needs only its return address checked. One that is found through the
 * frame pointer may have used alloca, so that pointer is checked too. */
static bool step_out(struct walk *walk, const struct frame_rule *rule) {
    uintptr_t fp = 0;
    if (rule->cfa_base == BASE_UNKNOWN || rule->return_address.at != SAVED_AT_CFA ||
        (rule->cfa_base == BASE_FP && !load(walk, walk->fp_slot, &fp)))
        return false;
    uintptr_t cfa = (rule->cfa_base == BASE_FP ? fp : walk->sp) + (uintptr_t)rule->cfa_offset;
    if ((rule->cfa_is_indirect && !load(walk, cfa, &cfa)) || cfa <= walk->sp)
        return false;

    struct saved_register saved = rule->frame_pointer;
    if (saved.at == SAVED_AT_CFA)
        walk->fp_slot = cfa + (uintptr_t)saved.offset;
    else if (saved.at == SAVED_AT_FP && fp)
        walk->fp_slot = fp + (uintptr_t)saved.offset;
    else if (saved.at != SAVED_NOWHERE)
        walk->fp_slot = 0;
    walk->sp = cfa;
    return load(walk, cfa + (uintptr_t)rule->return_address.offset, &walk->pc);
}

static uint32_t walk_to_end(struct walk *walk) {
    struct unwind *result = walk->result;
    while (walk->pc) {
        if (walk->pc == (uintptr_t)hook_return || walk->pc == (uintptr_t)getter_return)
            return STACK_NESTED;
        if (result->frame_count == PROFILE_MAX_FRAMES)
            return STACK_TOO_DEEP;
        struct frame_rule rule;
        bool has_rule = find_rule(walk->pc, &rule);
        if (has_rule && rule.is_signal_frame)
            return STACK_AT_SIGNAL;
        result->frames[result->frame_count].return_address = walk->pc;
        result->frames[result->frame_count++].stack_pointer = walk->sp;
        if (has_rule && rule.return_address.at == SAVED_UNDEFINED)
            break;
        if (!has_rule || !step_out(walk, &rule))
            return STACK_NO_UNWIND_INFO;
    }
    return STACK_COMPLETE;
}

const struct unwind *unwind_stack(const struct call_frame *call) {
    static struct unwind result;
    result.frame_count = result.check_count = 0;
    struct walk walk = {.result = &result,
                        .base = (uintptr_t)call,
                        .sp = call_stack_pointer(call),
                        .fp_slot = (uintptr_t)&call->frame_pointer,
                        .readable_page = page_floor((uintptr_t)&call->return_address)};
    load(&walk, (uintptr_t)&call->return_address, &walk.pc);
    result.end = walk_to_end(&walk);
    result.caller = 0;
    if (backward_pass_is_worker(&result)) {
        result.caller = (record_ref)backward_pass_caller;
        result.checks[result.check_count++] =
            (struct stack_check){&backward_pass_caller, result.caller};
    }
    return &result;
}
