#include "kernels/ptx_tokens.h"

#include "base/text.h"
#include "common/hash.h"

struct tokens tokens_begin(struct input *input) {
    struct tokens tokens = {input, .rest = input->line};
    tokens_advance(&tokens);
    return tokens;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_in_word(char c) {
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || is_digit(c) || c == '.' || c == '_' ||
           c == '%' || c == '$';
}

static const char *next_line(struct input *input) {
    const char *line = input_advance(input);
    bool is_heading = line && ((*line == 'F' && starts_with(line, "Fatbin ")) ||
                               (*line == 'm' && starts_with(line, "member ")));
    return is_heading ? NULL : line;
}

static const char *after_comment(struct input *input, const char *rest) {
    while (rest && !strstr(rest, "*/"))
        rest = next_line(input);
    return rest ? strstr(rest, "*/") + 2 : NULL;
}

static const char *after_blanks(struct input *input, const char *rest) {
    while (rest) {
        if (!*rest || (rest[0] == '/' && rest[1] == '/'))
            rest = next_line(input);
        else if (rest[0] == '/' && rest[1] == '*')
            rest = after_comment(input, rest + 2);
        else if ((unsigned char)*rest <= ' ')
            rest++;
        else
            break;
    }
    return rest;
}

char tokens_advance(struct tokens *tokens) {
    const char *start = tokens->input->line ? after_blanks(tokens->input, tokens->rest) : NULL;
    const char *end = start;
    tokens->count++;
    if (!start) {
        tokens->kind = TOKEN_END;
    } else if (is_in_word(*start)) {
        while (is_in_word(*end) || (end[0] == ':' && end[1] == ':'))
            end += 1 + (*end == ':');
        tokens->kind = is_digit(*start) ? TOKEN_NUMBER : TOKEN_WORD;
    } else {
        tokens->kind = *end++;
        while (*start == '"' && *end && *end++ != '"')
            end += end[-1] == '\\' && *end;
    }
    tokens->text = start ? start : "";
    tokens->length = start ? (size_t)(end - start) : 0;
    tokens->rest = end;
    return tokens->kind;
}

void tokens_skip_line(struct tokens *tokens) {
    tokens->rest = tokens->rest ? "" : NULL;
    tokens_advance(tokens);
}

bool tokens_at(const struct tokens *tokens, const char *word) {
    return tokens->length == strlen(word) && memcmp(tokens->text, word, tokens->length) == 0;
}

uint64_t tokens_hash(const struct tokens *tokens) {
    return hash_bytes(0, tokens->text, tokens->length);
}
