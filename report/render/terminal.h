/* Lines, paragraphs and colour for a terminal. Whatever passes through here is made printable. */
#pragma once

#include "render/output.h"

enum { TERMINAL_WIDTH = 100 };

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_CYAN, STYLE_GREEN };

void terminal_put(struct output *out, enum style style, const char *text);
void terminal_line(struct output *out, enum style style, const char *text);

/* Wraps `text` to the right of `label`. */
void terminal_paragraph(struct output *out, enum style label_style, const char *label,
                        const char *text);

/* The first cell is set left and the others right. `widths` ends with 0. */
void terminal_row(struct output *out, enum style style, const int widths[],
                  const char *const cells[]);
