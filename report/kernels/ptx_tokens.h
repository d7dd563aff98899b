/* Splits a module of PTX into words, strings and signs. */
#pragma once

#include "kernels/input.h"

/* Any other token is a sign, and its kind is that character. */
enum { TOKEN_END = 0, TOKEN_WORD = 'w', TOKEN_NUMBER = '0', TOKEN_STRING = '"' };

struct tokens {
    struct input *input;
    const char *rest; /* of the current line */
    char kind;
    const char *text; /* valid until the next token; it does not end in a NUL */
    size_t length;
    uint64_t count;
};

/* Begins at the input's current line. The tokens end with the input, or before the next heading in
 * cuobjdump's output. */
struct tokens tokens_begin(struct input *input);

/* Returns the next one's kind. */
char tokens_advance(struct tokens *tokens);

/* For the directives that end with their line. Moves on to the first token after it. */
void tokens_skip_line(struct tokens *tokens);

bool tokens_at(const struct tokens *tokens, const char *word);
uint64_t tokens_hash(const struct tokens *tokens);
