#include "kernels/ptx_lines.h"

#include <stdlib.h>

/* Reads a file, a line and a column, and returns their hash. */
static uint64_t read_place(const char *text, struct ptx_position *position) {
    char *end;
    position->file = (uint32_t)strtoul(text, &end, 10);
    position->line = (uint32_t)strtoul(end, &end, 10);
    return hash_mix((uint64_t)position->file << 32 | position->line, strtoul(end, NULL, 10));
}

static const char *after_word(const char *text, const char *word) {
    const char *found = strstr(text, word);
    return found ? found + strlen(word) + strspn(found + strlen(word), " \t") : NULL;
}

static uint32_t add_position(struct ptx_lines *lines, struct ptx_function *function,
                             struct ptx_position position) {
    uint64_t *number =
        index_number(&lines->known,
                     hash_mix((uint64_t)position.file << 32 | position.line, position.inlined_at));
    if (!*number) {
        *number = function->positions.count;
        LIST_ADD(function->positions, position);
    }
    return (uint32_t)*number;
}

uint32_t ptx_lines_read(struct ptx_lines *lines, struct ptx_function *function, const char *text) {
    struct ptx_position position = {0}, caller = {0};
    uint64_t key = read_place(text, &position);
    const char *label = after_word(text, "function_name"), *outer = after_word(text, "inlined_at");
    if (!position.line)
        return 0;
    uint64_t *latest = index_number(&lines->latest, key);
    if (label && outer) {
        uint64_t known = *index_number(&lines->latest, read_place(outer, &caller));
        position.function_label = hash_bytes(0, label, strcspn(label, ", \t"));
        position.inlined_at = known         ? (uint32_t)known
                              : caller.line ? add_position(lines, function, caller)
                                            : 0;
    }
    /* nvcc leaves out the caller when it returns to inlined code from a gap. */
    if (outer || !*latest)
        *latest = add_position(lines, function, position);
    return (uint32_t)*latest;
}

void ptx_lines_fill_gaps(struct ptx_function *function) {
    uint32_t next = function->positions.count > 1;
    for (size_t i = function->code.count; i--;) {
        uint32_t *position = &function->code.items[i].position;
        next = *position = *position ? *position : next;
    }
}
