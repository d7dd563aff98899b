#include "stack/cfi.h"

#include <string.h>

#include "arch_elf.h"

/* Numbers from the DWARF standard and the LSB's chapter on exception frames. */
enum {
    ENCODING_FORMAT = 0x0f,
    ENCODING_ULEB = 0x01,
    ENCODING_U16 = 0x02,
    ENCODING_U32 = 0x03,
    ENCODING_SLEB = 0x09,
    ENCODING_S16 = 0x0a,
    ENCODING_S32 = 0x0b,
    ENCODING_BASE = 0x70,
    ENCODING_PC_RELATIVE = 0x10,
    ENCODING_TABLE_RELATIVE = 0x30,
    OP_DEREF = 0x06,
    OP_BREG0 = 0x70,
};

enum instruction {
    NOP = 0x00,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    /* These three carry an operand in their low six bits. */
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum { MAX_REMEMBERED = 4 };

struct cursor {
    const uint8_t *at, *end;
};

static uint64_t read_fixed(struct cursor *in, size_t size) {
    uint64_t value = 0;
    if (in->at + size <= in->end)
        memcpy(&value, in->at, size);
    in->at += size;
    return value;
}

static uint64_t read_leb(struct cursor *in, bool is_signed) {
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = read_fixed(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | ~0ULL << shift : value;
}

static uint64_t read_uleb(struct cursor *in) {
    return read_leb(in, false);
}

static int64_t read_sleb(struct cursor *in) {
    return (int64_t)read_leb(in, true);
}

static uint64_t read_encoded(struct cursor *in, uint8_t encoding) {
    uintptr_t base = (encoding & ENCODING_BASE) == ENCODING_PC_RELATIVE ? (uintptr_t)in->at : 0;
    /* clang-format off */
    switch (encoding & ENCODING_FORMAT) {
    case ENCODING_ULEB: return base + read_uleb(in);
    case ENCODING_SLEB: return base + (uint64_t)read_sleb(in);
    case ENCODING_U16:  return base + read_fixed(in, 2);
    case ENCODING_S16:  return base + (uint64_t)(int16_t)read_fixed(in, 2);
    case ENCODING_U32:  return base + read_fixed(in, 4);
    case ENCODING_S32:  return base + (uint64_t)(int32_t)read_fixed(in, 4);
    default:            return base + read_fixed(in, 8);
    }
    /* clang-format on */
}

/* Splits off a block that begins with its length. */
static struct cursor read_block(struct cursor *in) {
    uint64_t size = read_uleb(in);
    const uint8_t *start = in->at;
    in->at = start <= in->end && size <= (uint64_t)(in->end - start) ? start + size : in->end;
    return (struct cursor){start, in->at};
}

static struct cursor open_entry(const uint8_t *entry) {
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    const uint8_t *start = entry + sizeof length;
    return (struct cursor){start, length == UINT32_MAX ? start : start + length};
}

/* What the entries of one compilation unit share. */
struct common {
    uint64_t code_alignment;
    int64_t data_alignment;
    uint8_t address_encoding;
    bool has_augmentation, is_signal_frame;
    struct cursor instructions;
};

static bool read_common(const uint8_t *entry, struct common *common) {
    struct cursor in = open_entry(entry);
    read_fixed(&in, 4);
    uint64_t version = read_fixed(&in, 1);
    const char *augmentation = (const char *)in.at;
    while (read_fixed(&in, 1))
        continue;
    *common = (struct common){.code_alignment = read_uleb(&in)};
    common->data_alignment = read_sleb(&in);
    uint64_t return_column = version == 1 ? read_fixed(&in, 1) : read_uleb(&in);
    if (in.at > in.end || return_column != ARCH_DWARF_RETURN ||
        (*augmentation && *augmentation != 'z'))
        return false;
    if (*augmentation) {
        common->has_augmentation = true;
        struct cursor data = read_block(&in);
        for (const char *letter = augmentation + 1; *letter; letter++) {
            if (*letter == 'R')
                common->address_encoding = (uint8_t)read_fixed(&data, 1);
            else if (*letter == 'P')
                read_encoded(&data, (uint8_t)read_fixed(&data, 1));
            else if (*letter == 'L')
                read_fixed(&data, 1);
            else if (*letter == 'S')
                common->is_signal_frame = true;
        }
    }
    common->instructions = in;
    return true;
}

struct machine {
    const struct common *common;
    uintptr_t location;
    struct frame_rule rule, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static void save(struct machine *machine, uint64_t column, enum saved_at at, int64_t offset) {
    if (column == ARCH_DWARF_FP)
        machine->rule.frame_pointer = (struct saved_register){at, offset};
    else if (column == ARCH_DWARF_RETURN)
        machine->rule.return_address = (struct saved_register){at, offset};
}

static void restore(struct machine *machine, uint64_t column) {
    struct saved_register initial =
        column == ARCH_DWARF_FP ? machine->initial.frame_pointer : machine->initial.return_address;
    save(machine, column, initial.at, initial.offset);
}

static void set_cfa_base(struct frame_rule *rule, uint64_t column) {
    rule->cfa_base = column == ARCH_DWARF_SP   ? BASE_SP
                     : column == ARCH_DWARF_FP ? BASE_FP
                                               : BASE_UNKNOWN;
    rule->cfa_is_indirect = false;
}

/* Compilers use expressions only for realigned frames: a register plus an offset, maybe loaded. */
static void set_cfa_expression(struct frame_rule *rule, struct cursor expression) {
    set_cfa_base(rule, read_fixed(&expression, 1) - OP_BREG0);
    rule->cfa_offset = read_sleb(&expression);
    rule->cfa_is_indirect = true;
    if (read_fixed(&expression, 1) != OP_DEREF || expression.at != expression.end)
        rule->cfa_base = BASE_UNKNOWN;
}

static void save_expression(struct machine *machine, uint64_t column, struct cursor expression) {
    bool is_from_fp = read_fixed(&expression, 1) == OP_BREG0 + ARCH_DWARF_FP;
    int64_t offset = read_sleb(&expression);
    bool is_simple = is_from_fp && expression.at == expression.end;
    save(machine, column, is_simple ? SAVED_AT_FP : SAVED_ELSEWHERE, offset);
}

static bool names_a_column(unsigned instruction) {
    return (instruction >= OFFSET_EXTENDED && instruction <= REGISTER) || instruction == DEF_CFA ||
           instruction == DEF_CFA_REGISTER ||
           (instruction >= EXPRESSION && instruction <= DEF_CFA_SF) ||
           (instruction >= VAL_OFFSET && instruction <= VAL_EXPRESSION);
}

static bool skip_extension(struct cursor *in, unsigned instruction) {
    int operands = arch_cfi_extension_operands(instruction);
    for (int i = 0; i < operands; i++)
        read_uleb(in);
    return operands >= 0;
}

static bool step(struct machine *machine, struct cursor *in) {
    struct frame_rule *rule = &machine->rule;
    int64_t data_alignment = machine->common->data_alignment;
    unsigned instruction = (unsigned)read_fixed(in, 1);
    uint64_t operand = names_a_column(instruction) ? read_uleb(in) : instruction % ADVANCE_LOC;
    switch (instruction < ADVANCE_LOC ? instruction : instruction & RESTORE) {
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        operand = read_fixed(in, 1U << (instruction - ADVANCE_LOC1));
        /* fall through */
    case ADVANCE_LOC:
        machine->location += operand * machine->common->code_alignment;
        return true;
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        save(machine, operand, SAVED_AT_CFA,
             (int64_t)read_leb(in, instruction == OFFSET_EXTENDED_SF) * data_alignment);
        return true;
    case RESTORE:
    case RESTORE_EXTENDED:
        restore(machine, operand);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        save(machine, operand, instruction == UNDEFINED ? SAVED_UNDEFINED : SAVED_NOWHERE, 0);
        return true;
    case REGISTER:
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        save(machine, operand, SAVED_ELSEWHERE, read_sleb(in));
        return true;
    case VAL_EXPRESSION:
        read_block(in);
        save(machine, operand, SAVED_ELSEWHERE, 0);
        return true;
    case EXPRESSION:
        save_expression(machine, operand, read_block(in));
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = *rule;
        return true;
    case RESTORE_STATE:
        if (!machine->remembered_count)
            return false;
        *rule = machine->remembered[--machine->remembered_count];
        return true;
    case DEF_CFA:
        set_cfa_base(rule, operand);
        /* fall through */
    case DEF_CFA_OFFSET:
        rule->cfa_offset = (int64_t)read_uleb(in);
        return true;
    case DEF_CFA_SF:
        set_cfa_base(rule, operand);
        /* fall through */
    case DEF_CFA_OFFSET_SF:
        rule->cfa_offset = read_sleb(in) * data_alignment;
        return true;
    case DEF_CFA_REGISTER:
        set_cfa_base(rule, operand);
        return true;
    case DEF_CFA_EXPRESSION:
        set_cfa_expression(rule, read_block(in));
        return true;
    case NOP:
        return true;
    default:
        return skip_extension(in, instruction);
    }
}

static bool run(struct machine *machine, struct cursor instructions, uintptr_t pc) {
    while (instructions.at < instructions.end && machine->location <= pc)
        if (!step(machine, &instructions))
            return false;
    return true;
}

/* The entry with the last start at or before `pc`, from the sorted table that linkers write. */
static const uint8_t *search_table(const uint8_t *table, uintptr_t pc) {
    enum { VERSION = 1, HEADER_LIMIT = 24 };
    if (table[0] != VERSION || table[3] != (ENCODING_TABLE_RELATIVE | ENCODING_S32))
        return NULL;
    struct cursor in = {table + 4, table + HEADER_LIMIT};
    read_encoded(&in, table[1]);
    size_t low = 0, high = read_encoded(&in, table[2]);
    const struct { int32_t start, entry; } *rows = (const void *)in.at;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)(table + rows[middle].start) <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? table + rows[low - 1].entry : NULL;
}

bool cfi_find_rule(const uint8_t *table, uintptr_t pc, struct frame_rule *rule) {
    const uint8_t *entry = search_table(table, pc);
    if (!entry)
        return false;
    struct cursor in = open_entry(entry);
    const uint8_t *link = in.at;
    uint64_t distance = read_fixed(&in, 4);
    struct common common;
    if (!distance || !read_common(link - distance, &common))
        return false;
    uintptr_t start = read_encoded(&in, common.address_encoding);
    if (pc - start >= read_encoded(&in, common.address_encoding & ENCODING_FORMAT))
        return false;
    if (common.has_augmentation)
        read_block(&in);

    struct machine machine = {.common = &common, .location = start};
    if (!run(&machine, common.instructions, pc))
        return false;
    machine.initial = machine.rule;
    if (!run(&machine, in, pc))
        return false;
    *rule = machine.rule;
    rule->is_signal_frame = common.is_signal_frame;
    rule->function_start = start;
    return true;
}
