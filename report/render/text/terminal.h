/* Lines, paragraphs and colour for a terminal. Whatever passes through here is made printable, and
 * wrapped where the terminal would be too narrow. */
#pragma once

#include "render/output.h"

/* How wide a paragraph may be. */
static inline size_t terminal_width(const struct output *out) {
    enum { USUAL_WIDTH = 100 };
    return out->columns && out->columns < USUAL_WIDTH ? out->columns : USUAL_WIDTH;
}

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_CYAN, STYLE_GREEN };

void terminal_put(struct output *out, enum style style, const char *text);
void terminal_line(struct output *out, enum style style, const char *text);
void terminal_blank_line(struct output *out);

/* Wraps `text` to the right of `label`. */
void terminal_paragraph(struct output *out, enum style label_style, const char *label,
                        const char *text);
