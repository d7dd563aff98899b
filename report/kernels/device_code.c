#include "kernels/device_code.h"

#include <stdlib.h>

#include "base/text.h"

static uint64_t number_after(const char *line, const char *label) {
    const char *found = strstr(line, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* Only a kernel has a bank of constants for its parameters. */
static void add_resources(struct device_function *function, const char *line,
                          uint32_t architecture) {
    struct resources used = {architecture, (uint32_t)number_after(line, "REG:"),
                             number_after(line, "STACK:") + number_after(line, "LOCAL:")};
    function->is_listed_twice |=
        function->has_machine_code && function->least.architecture == architecture;
    if (!function->has_machine_code || used.stack_bytes < function->least.stack_bytes)
        function->least = used;
    if (!function->has_machine_code || used.stack_bytes > function->most.stack_bytes)
        function->most = used;
    function->has_machine_code = true;
    function->is_kernel |= strstr(line, "CONSTANT[0]") != NULL;
}

void device_code_read_listing(struct device_code *code, struct input *input) {
    static const char heading[] = " Function ";
    struct device_function *function = NULL;
    bool is_debug_build = false;
    while (input->line) {
        const char *line = input->line;
        if (starts_with(line + strspn(line, " \t"), ".version")) {
            device_code_read_ptx(code, input);
            continue;
        }
        if (starts_with(line, "arch = ")) {
            code->architecture = (uint32_t)number_after(line, "sm_");
            is_debug_build = code->is_in_relocatable = false;
        } else if (starts_with(line, "ptxasOptions")) {
            code->is_in_relocatable = strstr(line, "--compile-only");
        } else if (strcmp(line, "has debug info") == 0) {
            is_debug_build = true;
        } else if (starts_with(line, heading) && ends_with(line, ":")) {
            function = device_code_function(code, line + strlen(heading),
                                            strlen(line) - strlen(heading) - 1);
            function->is_debug_build |= is_debug_build;
        } else if (function && starts_with(line, "  REG:")) {
            add_resources(function, line, code->architecture);
        }
        input_advance(input);
    }
}

device_function_list device_code_reach(const struct device_code *code,
                                       struct device_function *from) {
    enum { MOST_FUNCTIONS = 256 };
    device_function_list reached = {0};
    struct index seen = {0};
    LIST_ADD(reached, from);
    index_add(&seen, device_symbol_hash(from->symbol));
    FOR_EACH (function, reached) {
        FOR_EACH (key, function->callees) {
            struct device_function *callee = index_get(&code->by_symbol, key);
            if (callee && reached.count < MOST_FUNCTIONS && index_add(&seen, key))
                LIST_ADD(reached, callee);
        }
    }
    return reached;
}

/* What the stack holds beyond the arrays that the PTX declares. */
static struct flaw stack_flaw(const struct device_code *code, struct device_function *kernel,
                              struct resources used) {
    enum { SERIOUS_BYTES = 64 };
    struct arena_mark mark = arena_mark();
    device_function_list reached = device_code_reach(code, kernel);
    uint64_t declared = 0;
    FOR_EACH (function, reached)
        declared += function->local_bytes;
    arena_release(mark);
    uint64_t bytes = used.stack_bytes > declared ? used.stack_bytes - declared : 0;
    /* Machine code for an older GPU was made of other PTX, which may have had other arrays. */
    bool knows_arrays = kernel->has_ptx && kernel->ptx_architecture <= used.architecture;
    return (struct flaw){knows_arrays ? FLAW_SPILLS : FLAW_STACK,
                         bytes < SERIOUS_BYTES ? DOUBT_SMALL
                         : reached.count > 1   ? DOUBT_CALLS
                                               : DOUBT_NONE,
                         .cost = (double)bytes,
                         .bytes = knows_arrays ? bytes : used.stack_bytes,
                         .registers = used.registers,
                         .architecture = used.architecture};
}

/* The assembler sometimes finds a way to keep an array in registers after all. */
static void weigh_arrays(struct device_function *function, struct resources used) {
    bool has_no_stack = function->is_kernel && function->has_machine_code && !used.stack_bytes;
    size_t kept = 0;
    FOR_EACH (placed, function->flaws) {
        if (placed.flaw.may_be_removed && !function->has_machine_code && !placed.flaw.doubt)
            placed.flaw.doubt = DOUBT_MAY_BE_REMOVED;
        if (placed.flaw.kind != FLAW_LOCAL_ARRAY || !has_no_stack)
            function->flaws.items[kept++] = placed;
    }
    function->flaws.count = kept;
}

static void add_stack_flaw(const struct device_code *code, struct device_function *kernel,
                           struct resources used) {
    enum { MOST_PADDING = 8 };
    struct placed_flaw stack = {.flaw = stack_flaw(code, kernel, used)};
    if (stack.flaw.cost <= MOST_PADDING)
        return;
    if (kernel->place.line)
        LIST_ADD(stack.places, kernel->place);
    LIST_ADD(kernel->flaws, stack);
}

void device_code_complete(struct device_code *code, bool is_any_architecture) {
    FOR_EACH (function, code->functions) {
        struct resources used =
            is_any_architecture || function->is_relocatable ? function->most : function->least;
        function->has_machine_code &= !function->is_relocatable || function->is_listed_twice;
        if (function->is_debug_build || function->is_too_large) {
            function->flaws.count = 0;
            continue;
        }
        weigh_arrays(function, used);
        if (function->is_kernel && used.stack_bytes)
            add_stack_flaw(code, function, used);
    }
}
