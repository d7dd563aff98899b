#include "code/tail_calls.h"

#include "code/disassembly.h"

/* All CUDA APIs share the key of the empty name. */
static uint64_t key_of(const char *callee) {
    return hash_text(0, callee ? callee : "");
}

static void add_jump(struct index *jumps, const char *callee, uint64_t address) {
    uint64_t *only = index_get(jumps, key_of(callee));
    if (only)
        *only = 0;
    else
        *(uint64_t *)index_put(jumps, key_of(callee), NEW(uint64_t)) = address;
}

/* For each function that the one at `called` jumps to, the jump's address, or 0 for several. */
static const struct index *jumps_out_of(struct image *image, uint64_t called) {
    uint64_t key = hash_text(called, __func__);
    struct index *jumps = index_get(&image->answers, key);
    if (jumps)
        return jumps;
    jumps = index_put(&image->answers, key, NEW(struct index));
    const struct symbol *skipped = image_symbol_at(image, called);
    if (!skipped || skipped->start != called || api_by_symbol(skipped->name))
        return jumps;
    instruction_list code = {0};
    disassemble(&code, image, *skipped);
    FOR_EACH (instruction, code) {
        const char *name = instruction_leaves(instruction, *skipped)
                               ? disassembly_callee(image, &instruction)
                               : NULL;
        if (name)
            add_jump(jumps, name, instruction.address);
        if (name && api_by_symbol(name))
            add_jump(jumps, NULL, instruction.address);
    }
    return jumps;
}

bool tail_call_between(struct images *images, const struct raw_frame *caller,
                       const struct raw_frame *callee, uint64_t *jump) {
    if (callee && callee->binary && callee->binary->flags & MODULE_SHIM)
        callee = NULL; /* It stands for the API that was called. */
    struct image *image = image_of(images, caller->binary);
    uint64_t called = disassembly_call_before(image, caller->address);
    const struct symbol *inner =
        called && callee && callee->binary
            ? image_symbol_at(image_of(images, callee->binary), callee->address - 1)
            : NULL;
    if (!called || (callee && (!inner || inner->start == called || strstr(inner->name, ".cold"))))
        return false;
    const uint64_t *only =
        index_get(jumps_out_of(image, called), key_of(inner ? inner->name : NULL));
    *jump = only ? *only : 0;
    return *jump;
}
