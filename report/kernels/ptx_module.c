/* Reads a module of PTX, and judges one function at a time. The memory for a function is given back
 * before the next, and only its summary stays. */
#include <stdlib.h>

#include "base/text.h"
#include "kernels/device_code.h"
#include "kernels/judge.h"
#include "kernels/ptx_function.h"
#include "kernels/ptx_words.h"

enum { MOST_FLAWS = 64, MOST_DEPTH = 32, MOST_CALLEES = 64, MOST_NAME_BYTES = 1 << 16 };

struct summary {
    bool has_body, is_too_large;
    struct ptx_position head;
    uint64_t local_bytes, callees[MOST_CALLEES];
    size_t callee_count, flaw_count;
    struct summary_flaw {
        struct flaw flaw;
        struct ptx_position positions[MOST_DEPTH];
        size_t depth;
    } flaws[MOST_FLAWS];
};

struct module {
    struct device_code *code;
    struct tokens tokens;
    bool is_debug_build;
    struct index files, labels; /* struct late_text */
    struct opcode_cache opcodes;
    struct summary summary;
};

static struct late_text *late_text(struct index *texts, uint64_t key) {
    struct late_text *text = index_get(texts, key);
    return text ? text : index_put(texts, key, NEW(struct late_text));
}

/* A store is the better place to show: a cache softens a strided load, but not a store. */
static int gravest_first(const void *left, const void *right) {
    const struct flaw *a = left, *b = right;
    double a_cost = a->cost * (1 + (a->kind == FLAW_STRIDE && a->is_store)),
           b_cost = b->cost * (1 + (b->kind == FLAW_STRIDE && b->is_store));
    return !a->doubt != !b->doubt ? ORDER(a->doubt, b->doubt)
           : a_cost != b_cost     ? ORDER(b_cost, a_cost)
                                  : ORDER(a->position, b->position);
}

static void summarise_flaws(struct summary *summary, const struct ptx_function *function,
                            flaw_list flaws) {
    struct index seen = {0};
    LIST_SORT(flaws, gravest_first);
    FOR_EACH (flaw, flaws) {
        if (summary->flaw_count == MOST_FLAWS ||
            !index_add(&seen, hash_mix(flaw.kind, flaw.position)))
            continue;
        struct summary_flaw *kept = &summary->flaws[summary->flaw_count++];
        kept->flaw = flaw;
        kept->depth = 0;
        for (uint32_t at = flaw.position; at && kept->depth < MOST_DEPTH;
             at = function->positions.items[at].inlined_at)
            kept->positions[kept->depth++] = function->positions.items[at];
    }
}

static void summarise_calls(struct summary *summary, const struct ptx_function *function) {
    struct index seen = {0};
    FOR_EACH (instruction, function->code) {
        if (instruction.opcode.operation != OP_CALL || !instruction.sources)
            continue;
        uint64_t callee = function->names.items[ptx_sources(function, &instruction)->name].hash;
        if (summary->callee_count < MOST_CALLEES && index_add(&seen, callee))
            summary->callees[summary->callee_count++] = callee;
    }
}

static void summarise(struct module *module, bool is_kernel, bool is_judged,
                      const struct warp_launch *launch) {
    struct summary *summary = &module->summary;
    struct arena_mark mark = arena_mark();
    const struct ptx_function *function =
        ptx_function_read(&module->tokens, &module->opcodes, is_kernel);
    summary->has_body = function;
    summary->callee_count = summary->flaw_count = 0;
    if (function) {
        summary->is_too_large = function->is_too_large;
        summary->head = function->positions.items[function->positions.count > 1];
        summary->local_bytes = function->local_bytes;
        summarise_calls(summary, function);
        if (is_judged && !function->is_too_large)
            summarise_flaws(summary, function, judge_function(function, launch));
    }
    arena_release(mark);
}

static struct device_place place_of(struct module *module, struct ptx_position position) {
    return (struct device_place){
        late_text(&module->files, hash_mix(0, position.file)),
        position.function_label ? late_text(&module->labels, position.function_label) : NULL,
        position.line};
}

static void keep_summary(struct module *module, struct device_function *function) {
    const struct summary *summary = &module->summary;
    for (size_t i = 0; i < summary->callee_count && !function->has_ptx; i++)
        LIST_ADD(function->callees, summary->callees[i]);
    if (!function->has_ptx || module->code->architecture < function->ptx_architecture)
        function->ptx_architecture = module->code->architecture;
    function->has_ptx = true;
    function->is_relocatable |= module->code->is_in_relocatable;
    function->is_too_large |= summary->is_too_large;
    function->is_debug_build |= module->is_debug_build;
    function->place = place_of(module, summary->head);
    if (summary->local_bytes > function->local_bytes)
        function->local_bytes = summary->local_bytes;
    for (const struct summary_flaw *kept = summary->flaws;
         kept < summary->flaws + summary->flaw_count; kept++) {
        struct placed_flaw placed = {.flaw = kept->flaw};
        placed.flaw.cause = (uint32_t)hash_mix(module->code->modules, kept->flaw.cause);
        for (size_t i = 0; i < kept->depth; i++)
            LIST_ADD(placed.places, place_of(module, kept->positions[i]));
        LIST_ADD(function->flaws, placed);
    }
}

static void read_function(struct module *module) {
    struct tokens *tokens = &module->tokens;
    bool is_kernel = tokens_at(tokens, ".entry");
    /* Attributes and what it returns come before the name. */
    for (int depth = 0;
         tokens->kind && (depth || tokens->kind != TOKEN_WORD || *tokens->text == '.');
         tokens_advance(tokens))
        depth += (tokens->kind == '(') - (tokens->kind == ')');
    const struct warp_launch *launch = index_get(&module->code->wanted, tokens_hash(tokens));
    if (!tokens->kind || (is_kernel && module->code->wanted.map.count && !launch)) {
        ptx_function_skip(tokens);
        return;
    }
    struct device_function *function =
        device_code_function(module->code, tokens->text, tokens->length);
    bool is_math = ptx_name_of(tokens->text, tokens->length).kind == NAME_MATH_LIBRARY;
    tokens_advance(tokens);
    summarise(module, is_kernel, !is_math && !module->is_debug_build, launch);
    function->is_kernel |= is_kernel && module->summary.has_body;
    if (module->summary.has_body)
        keep_summary(module, function);
}

/* Other bytes than printable ASCII are escaped in octal. */
static const char *unquoted(const char *text, size_t length) {
    char *plain = arena_allocate(length + 1), *end = plain;
    for (size_t i = 1; i + 1 < length; i++) {
        bool is_octal = text[i] == '\\' && i + 4 < length && strspn(text + i + 1, "01234567") >= 3;
        i += text[i] == '\\';
        *end++ = (char)(is_octal ? strtol(arena_copy(text + i, 3), NULL, 8) : text[i]);
        i += is_octal ? 2 : 0;
    }
    return plain;
}

static void read_file_name(struct module *module) {
    struct tokens *tokens = &module->tokens;
    if (tokens_advance(tokens) != TOKEN_NUMBER)
        return;
    uint64_t key = hash_mix(0, (uint32_t)ptx_number_of(tokens->text));
    if (tokens_advance(tokens) == TOKEN_STRING)
        late_text(&module->files, key)->text = unquoted(tokens->text, tokens->length);
}

/* A string is a label, and then rows of bytes in decimal. */
static void read_string(struct tokens *tokens, struct late_text *string) {
    char bytes[MOST_NAME_BYTES];
    size_t length = 0;
    while (tokens_advance(tokens) == TOKEN_NUMBER || tokens->kind == ',' || tokens->kind == ':' ||
           tokens_at(tokens, ".b8"))
        if (tokens->kind == TOKEN_NUMBER && length < sizeof bytes)
            bytes[length++] = (char)ptx_number_of(tokens->text);
    string->text = arena_copy(bytes, length);
}

static void read_other(struct module *module) {
    struct tokens *tokens = &module->tokens;
    struct late_text *string = tokens->kind == TOKEN_WORD && *tokens->rest == ':'
                                   ? index_get(&module->labels, tokens_hash(tokens))
                                   : NULL;
    if (string) {
        read_string(tokens, string);
    } else if (tokens_at(tokens, ".target")) {
        module->is_debug_build = strstr(tokens->rest, "debug");
        tokens_advance(tokens);
    } else if (tokens_at(tokens, ".b8") && !strpbrk(tokens->rest, ";}")) {
        tokens_skip_line(tokens); /* Debug sections can be most of a module. */
    } else {
        tokens_advance(tokens);
    }
}

void device_code_read_ptx(struct device_code *code, struct input *input) {
    struct module module = {code, .tokens = tokens_begin(input)};
    struct tokens *tokens = &module.tokens;
    code->modules++;
    if (!tokens_at(tokens, ".version"))
        input_refuse(input, "it does not begin with .version");
    while (tokens->kind && input->line) {
        if (tokens_at(tokens, ".entry") || tokens_at(tokens, ".func"))
            read_function(&module);
        else if (tokens_at(tokens, ".file"))
            read_file_name(&module);
        else
            read_other(&module);
    }
}
