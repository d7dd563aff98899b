#include "kernels/ptx_function.h"

#include "kernels/ptx_lines.h"
#include "kernels/ptx_words.h"

/* About 20 MB of text. It bounds the memory, since only one function is held at a time. */
enum { MOST_TOKENS = 4 << 20, MOST_SCOPES = 64 };

struct reader {
    struct tokens *tokens;
    struct opcode_cache *cache;
    struct ptx_function *function;
    struct index names, labels;
    struct ptx_lines lines;
    uint64_t last_token;
    uint32_t position, scope;
    size_t depth;
    LIST(uint32_t) outer_scopes; /* Inline assembly repeats its labels, each time within braces. */
};

static char advance(struct reader *reader) {
    reader->function->is_too_large |= reader->tokens->count > reader->last_token;
    return tokens_advance(reader->tokens);
}

static bool continues(const struct reader *reader, char closing) {
    return reader->tokens->kind && reader->tokens->kind != closing &&
           !reader->function->is_too_large;
}

static uint32_t name_number(struct reader *reader, struct ptx_name name) {
    uintptr_t number = (uintptr_t)index_get(&reader->names, name.hash);
    if (!number) {
        number = reader->function->names.count;
        index_put(&reader->names, name.hash, (void *)number);
        LIST_ADD(reader->function->names, name);
    }
    return (uint32_t)number;
}

static uint32_t current_name(struct reader *reader) {
    return name_number(reader, ptx_name_of(reader->tokens->text, reader->tokens->length));
}

static void declare(struct reader *reader, uint32_t name, enum name_kind kind) {
    reader->function->names.items[name].kind = kind;
}

static void read_signature(struct reader *reader) {
    struct tokens *tokens = reader->tokens;
    struct ptx_function *function = reader->function;
    uint32_t parameter = 0, most[3] = {0}, *sizes = NULL, axis = 0;
    for (; continues(reader, '{') && tokens->kind != ';'; advance(reader)) {
        if (tokens->kind == TOKEN_WORD && *tokens->text == '.') {
            sizes = tokens_at(tokens, ".maxntid")   ? most
                    : tokens_at(tokens, ".reqntid") ? function->required_block
                                                    : NULL;
            for (axis = 3; sizes && axis;)
                sizes[--axis] = 1;
        } else if (tokens->kind == TOKEN_WORD) {
            declare(reader, parameter = current_name(reader), NAME_PARAMETER);
        } else if (tokens->kind == '[' && parameter) {
            declare(reader, parameter, NAME_STRUCT_PARAMETER);
        } else if (tokens->kind == TOKEN_NUMBER && sizes && axis < 3) {
            sizes[axis++] = (uint32_t)ptx_number_of(tokens->text);
        }
    }
    function->most_threads = most[0] * most[1] * most[2];
}

static void read_local_array(struct reader *reader) {
    struct tokens *tokens = reader->tokens;
    uint32_t element_bytes = 1;
    for (; continues(reader, ';'); advance(reader)) {
        uint32_t bits = ptx_opcode_of(tokens->text, tokens->length).type.bits;
        element_bytes = bits ? bits / 8 : element_bytes;
        if (tokens->kind == TOKEN_WORD && *tokens->text != '.')
            declare(reader, current_name(reader), NAME_LOCAL_ARRAY);
        else if (tokens->kind == '[' && advance(reader) == TOKEN_NUMBER)
            reader->function->local_bytes += ptx_number_of(tokens->text) * element_bytes;
    }
}

/* Until all labels are known, a branch's target is its scope. */
static struct ptx_instruction new_instruction(const struct reader *reader) {
    return (struct ptx_instruction){.first_operand = (uint32_t)reader->function->operands.count,
                                    .target = reader->scope,
                                    .position = reader->position};
}

/* A jump table becomes a row of branches on a condition that nothing sets. */
static void read_jump_table(struct reader *reader) {
    while (advance(reader) && continues(reader, ';')) {
        if (reader->tokens->kind != TOKEN_WORD)
            continue;
        struct ptx_instruction branch = new_instruction(reader);
        branch.opcode.operation = OP_BRANCH;
        branch.sources = 1;
        branch.guard = current_name(reader);
        declare(reader, branch.guard, NAME_OTHER);
        LIST_ADD(reader->function->operands, (struct operand){.name = branch.guard});
        LIST_ADD(reader->function->code, branch);
    }
}

static void read_directive(struct reader *reader) {
    struct tokens *tokens = reader->tokens;
    if (tokens_at(tokens, ".loc")) {
        reader->position = ptx_lines_read(&reader->lines, reader->function, tokens->rest);
        reader->function->is_too_large |= (tokens->count += 4) > reader->last_token;
        tokens_skip_line(tokens);
    } else if (tokens_at(tokens, ".local")) {
        read_local_array(reader);
    } else if (tokens_at(tokens, ".branchtargets")) {
        read_jump_table(reader);
    } else {
        while (continues(reader, ';'))
            advance(reader);
    }
}

/* Vectors and lists are flattened. What comes before the first outer comma is written to. */
static void read_operands(struct reader *reader, struct ptx_instruction *instruction) {
    struct tokens *tokens = reader->tokens;
    struct ptx_function *function = reader->function;
    enum operation operation = instruction->opcode.operation;
    bool is_written = tokens->kind != '[' && operation != OP_NO_RESULT && operation != OP_BRANCH &&
                      operation != OP_EXIT && (operation != OP_CALL || tokens->kind == '(');
    bool is_offset = false;
    int depth = 0;
    for (char before = 0; continues(reader, ';'); before = tokens->kind, advance(reader)) {
        char kind = tokens->kind;
        uint8_t *count = is_written ? &instruction->destinations : &instruction->sources;
        uint64_t number = kind == TOKEN_NUMBER ? ptx_number_of(tokens->text) : 0;
        number = before == '-' ? -number : number;
        if (kind == TOKEN_NUMBER && is_offset) {
            function->operands.items[function->operands.count - 1].number += number;
        } else if ((kind == TOKEN_NUMBER || kind == TOKEN_WORD) && *count < UINT8_MAX) {
            uint32_t name = kind == TOKEN_WORD ? current_name(reader) : 0;
            bool is_double = !name && (tokens->text[1] == 'd' || tokens->text[1] == 'D');
            LIST_ADD(function->operands, (struct operand){name, before == '!', is_double, number});
            ++*count;
            is_offset = true;
        }
        depth += (kind == '{' || kind == '(') - (kind == '}' || kind == ')');
        is_offset &= kind != ',';
        is_written &= kind != ',' || depth;
    }
}

static struct opcode current_opcode(struct reader *reader, uint64_t hash) {
    __auto_type slot = &reader->cache->slots[hash % COUNT_OF(reader->cache->slots)];
    if (slot->hash != hash)
        slot->opcode = ptx_opcode_of(reader->tokens->text, reader->tokens->length);
    slot->hash = hash;
    return slot->opcode;
}

static void read_instruction_or_label(struct reader *reader) {
    struct tokens *tokens = reader->tokens;
    struct ptx_instruction instruction = new_instruction(reader);
    if (tokens->kind == '@') {
        instruction.is_guard_negated = advance(reader) == '!' && advance(reader);
        instruction.guard = tokens->kind == TOKEN_WORD ? current_name(reader) : 0;
        advance(reader);
    }
    if (tokens->kind != TOKEN_WORD) {
        input_refuse(tokens->input, "an instruction was expected");
        tokens_advance(tokens);
        return;
    }
    uint64_t hash = tokens_hash(tokens);
    if (tokens->rest[strspn(tokens->rest, " \t")] == ':') {
        *index_number(&reader->labels, hash_mix(hash, reader->scope)) =
            reader->function->code.count;
        advance(reader);
        advance(reader);
        return;
    }
    instruction.opcode = current_opcode(reader, hash);
    advance(reader);
    read_operands(reader, &instruction);
    LIST_ADD(reader->function->code, instruction);
}

static void read_body(struct reader *reader) {
    struct tokens *tokens = reader->tokens;
    do {
        if (tokens->kind == '{') {
            LIST_ADD(reader->outer_scopes, reader->scope);
            reader->scope = (uint32_t)reader->outer_scopes.count - 1;
            reader->function->is_too_large |= ++reader->depth > MOST_SCOPES;
        } else if (tokens->kind == '}') {
            reader->scope = reader->outer_scopes.items[reader->scope];
            reader->depth--;
        } else if (tokens->kind != ';') {
            (*tokens->text == '.' ? read_directive : read_instruction_or_label)(reader);
            continue;
        }
        advance(reader);
    } while (reader->depth && continues(reader, TOKEN_END));
}

static uint32_t target_of(const struct reader *reader, const struct ptx_instruction *branch) {
    const struct ptx_function *function = reader->function;
    uint32_t name = branch->sources ? ptx_sources(function, branch)->name : 0;
    for (uint32_t scope = branch->target;; scope = reader->outer_scopes.items[scope]) {
        const uint64_t *label =
            index_get(&reader->labels, hash_mix(function->names.items[name].hash, scope));
        if (label || !scope)
            return (uint32_t)(label ? *label : function->code.count);
    }
}

static void skip_rest(struct tokens *tokens, size_t depth) {
    for (bool is_last = false; !is_last; tokens_advance(tokens)) {
        if (!tokens->kind) {
            input_refuse(tokens->input, "it ends within a function");
            return;
        }
        is_last = tokens->kind == '}' ? depth <= 1 : tokens->kind == ';' && !depth;
        depth += (size_t)((tokens->kind == '{') - (tokens->kind == '}'));
    }
}

void ptx_function_skip(struct tokens *tokens) {
    skip_rest(tokens, 0);
}

struct ptx_function *ptx_function_read(struct tokens *tokens, struct opcode_cache *cache,
                                       bool is_kernel) {
    struct ptx_function *function = NEW(struct ptx_function);
    struct reader reader = {tokens, cache, function, .last_token = tokens->count + MOST_TOKENS};
    function->is_kernel = is_kernel;
    LIST_ADD(function->names, (struct ptx_name){0});
    LIST_ADD(function->positions, (struct ptx_position){0});
    LIST_ADD(function->operands, (struct operand){0});
    read_signature(&reader);
    bool has_body = tokens->kind == '{';
    if (has_body)
        read_body(&reader);
    if (!has_body || reader.depth)
        skip_rest(tokens, reader.depth);
    if (!has_body || tokens->input->problem || tokens->input->is_late)
        return NULL;
    for (size_t i = 0; i < function->code.count; i++)
        if (function->code.items[i].opcode.operation == OP_BRANCH)
            function->code.items[i].target = target_of(&reader, &function->code.items[i]);
    ptx_lines_fill_gaps(function);
    return function;
}
