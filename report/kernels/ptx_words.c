#include "kernels/ptx_words.h"

#include <stdlib.h>

#include "base/text.h"
#include "common/hash.h"

struct meaning {
    const char *words; /* with a space on both sides of each */
    uint8_t value;
};

/* clang-format off */
static const struct meaning operations[] = {
    {" mov ", OP_MOVE}, {" cvt ", OP_CONVERT}, {" cvta ", OP_CONVERT_ADDRESS}, {" add ", OP_ADD},
    {" sub ", OP_SUBTRACT}, {" mul mul24 ", OP_MULTIPLY}, {" mad mad24 fma ", OP_MULTIPLY_ADD},
    {" div ", OP_DIVIDE}, {" rem ", OP_REMAINDER}, {" neg ", OP_NEGATE}, {" abs ", OP_ABSOLUTE},
    {" min ", OP_MINIMUM}, {" max ", OP_MAXIMUM}, {" and ", OP_AND}, {" or ", OP_OR},
    {" xor ", OP_XOR}, {" not ", OP_NOT}, {" shl ", OP_SHIFT_LEFT}, {" shr ", OP_SHIFT_RIGHT},
    {" bfe ", OP_EXTRACT_BITS}, {" bfi ", OP_INSERT_BITS}, {" setp ", OP_COMPARE},
    {" selp ", OP_SELECT}, {" elect ", OP_ELECT}, {" ld ldu ", OP_LOAD}, {" st ", OP_STORE},
    {" atom red ", OP_ATOMIC}, {" call ", OP_CALL}, {" bra ", OP_BRANCH},
    {" ret exit trap brx ", OP_EXIT}, {" bar barrier nanosleep ", OP_NO_RESULT},
    {" sqrt rsqrt rcp ex2 lg2 sin cos tanh copysign popc clz bfind brev prmt shf lop3 ", OP_PURE},
    {0}};
static const struct meaning spaces[] = {
    {" global ", SPACE_GLOBAL}, {" shared ", SPACE_SHARED}, {" local ", SPACE_LOCAL},
    {" const ", SPACE_CONSTANT}, {" param ", SPACE_PARAM}, {0}};
static const struct meaning relations[] = {
    {" eq equ ", IS_EQUAL}, {" ne neu ", IS_BELOW | IS_ABOVE}, {" lt ltu lo ", IS_BELOW},
    {" le leu ls ", IS_BELOW | IS_EQUAL}, {" gt gtu hi ", IS_ABOVE},
    {" ge geu hs ", IS_ABOVE | IS_EQUAL}, {0}};
static const struct meaning vectors[] = {{" v2 ", 2}, {" v4 ", 4}, {" v8 ", 8}, {0}};
static const struct meaning integers[] = {
    {" pred ", 1}, {" b8 u8 s8 ", 8}, {" b16 u16 s16 ", 16}, {" b32 u32 s32 ", 32},
    {" b64 u64 s64 ", 64}, {" b128 ", 128}, {0}};
static const struct meaning floats[] = {
    {" f16 bf16 ", 16}, {" f32 tf32 f16x2 bf16x2 ", 32}, {" f64 ", 64}, {0}};
static const struct meaning specials[] = {
    {" %tid ", NAME_THREAD}, {" %ntid ", NAME_BLOCK_SIZE}, {" %ctaid ", NAME_BLOCK},
    {" %nctaid ", NAME_GRID_SIZE}, {" %laneid ", NAME_LANE}, {" WARP_SZ ", NAME_WARP_SIZE},
    {" %gridid ", NAME_GRID_ID}, {0}};
/* clang-format on */

enum { WORD_BYTES = 20 };

/* The word up to its first dot or colon, between spaces. */
static void spell(char word[WORD_BYTES], const char *text, size_t length) {
    size_t used = 0;
    word[0] = ' ';
    for (; used < length && used < WORD_BYTES - 3 && text[used] != '.' && text[used] != ':'; used++)
        word[used + 1] = text[used];
    memcpy(word + used + 1, " ", 2);
}

static uint8_t meaning_of(const struct meaning *meanings, const char *word) {
    while (meanings->words && !strstr(meanings->words, word))
        meanings++;
    return meanings->value;
}

static void add_modifier(struct opcode *opcode, const char *word) {
    struct ptx_type type = {meaning_of(integers, word) + meaning_of(floats, word), word[1] == 's',
                            meaning_of(floats, word)};
    if (type.bits) {
        opcode->type = opcode->type.bits ? opcode->type : type;
        opcode->source_type = type;
    }
    opcode->space = opcode->space ? opcode->space : meaning_of(spaces, word);
    opcode->relations |= meaning_of(relations, word);
    opcode->elements = meaning_of(vectors, word) ? meaning_of(vectors, word) : opcode->elements;
    opcode->is_high |= strcmp(word, " hi ") == 0;
    opcode->is_wide |= strcmp(word, " wide ") == 0;
    opcode->is_ordered |= strstr(" volatile relaxed acquire release mmio ", word) != NULL;
}

struct opcode ptx_opcode_of(const char *text, size_t length) {
    char word[WORD_BYTES];
    spell(word, text, length);
    struct opcode opcode = {.operation = meaning_of(operations, word), .elements = 1};
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.') {
            spell(word, text + i + 1, length - i - 1);
            add_modifier(&opcode, word);
        }
    }
    if (starts_with(text, "cp.async.ca.") || starts_with(text, "cp.async.cg."))
        opcode.operation = OP_COPY;
    if (starts_with(text, "bar.red") || starts_with(text, "barrier.red"))
        opcode.operation = OP_OTHER;
    return opcode;
}

struct ptx_name ptx_name_of(const char *text, size_t length) {
    struct ptx_name name = {.hash = hash_bytes(0, text, length)};
    if ((*text == '%' && text[length - 1] <= '9') || starts_with(text, "$L"))
        return name;
    char word[WORD_BYTES];
    spell(word, text, length);
    bool is_math = starts_with(text, "__cudart_") || starts_with(text, "__internal_");
    name.kind = is_math ? NAME_MATH_LIBRARY : meaning_of(specials, word);
    name.kind = name.kind || *text == '%' ? name.kind : NAME_VARIABLE;
    name.axis = text[length - 1] == 'y' ? 1 : text[length - 1] == 'z' ? 2 : 0;
    return name;
}

uint64_t ptx_number_of(const char *text) {
    bool is_float = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    return is_float ? strtoull(text + 2, NULL, 16) : strtoull(text, NULL, 0);
}
