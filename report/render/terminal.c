#include "render/terminal.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

void terminal_put(struct output *out, enum style style, const char *text) {
    static const char *const codes[] = {"0", "1", "2", "1;31", "1;33", "1;36", "1;32"};
    if (out->has_colour && style != STYLE_PLAIN)
        fprintf(out->file, "\033[%sm%s\033[0m", codes[style], text_printable(text));
    else
        fputs(text_printable(text), out->file);
}

void terminal_line(struct output *out, enum style style, const char *text) {
    terminal_put(out, style, text);
    fputc('\n', out->file);
}

void terminal_paragraph(struct output *out, enum style label_style, const char *label,
                        const char *text) {
    terminal_put(out, label_style, label);
    size_t indent = text_width(label), column = indent;
    for (text = text_printable(text); *text; text += *text == ' ') {
        const char *word = arena_copy(text, strcspn(text, " "));
        if (column > indent && column + 1 + text_width(word) > TERMINAL_WIDTH) {
            fprintf(out->file, "\n%*s", (int)indent, "");
            column = indent;
        }
        fprintf(out->file, "%s%s", column > indent ? " " : "", word);
        column += (column > indent) + text_width(word);
        text += strlen(word);
    }
    fputc('\n', out->file);
}

void terminal_row(struct output *out, enum style style, const int widths[],
                  const char *const cells[]) {
    const char *row = "  ";
    for (size_t i = 0; widths[i]; i++) {
        const char *cell = text_printable(cells[i]);
        int padding = widths[i] - (int)text_width(cell);
        padding = padding > 0 ? padding : 0;
        row = i ? arena_format("%s %*s%s", row, padding, "", cell)
                : arena_format("%s%s%*s", row, cell, padding, "");
    }
    terminal_line(out, style, row);
}
