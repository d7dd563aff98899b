#include "render/text/terminal.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

static void put_styled(struct output *out, enum style style, const char *text) {
    static const char *const codes[] = {"0", "1", "2", "1;31", "1;33", "1;36", "1;32"};
    if (out->file && out->has_colour && style != STYLE_PLAIN && *text)
        fprintf(out->file, "\033[%sm%s\033[0m", codes[style], text);
    else if (out->file)
        fputs(text, out->file);
    out->column += text_width(text);
}

static void begin_line(struct output *out, size_t indent) {
    if (out->file)
        fprintf(out->file, "\n%*s", (int)indent, "");
    out->lines++;
    out->column = indent;
}

/* Breaks at a space where it can. A word that is too long for any line is cut up only where the
 * terminal would do so otherwise. */
static void put_wrapped(struct output *out, enum style style, const char *text, size_t width) {
    while (width && out->column + text_width(text) > width) {
        size_t size = text_fitting_size(text, width > out->column ? width - out->column : 0);
        const char *space = memrchr(text, ' ', size + 1);
        size_t blank = strspn(text, " ");
        if (space && space >= text + blank)
            size = (size_t)(space - text);
        else if (out->column > out->indent && out->indent + strcspn(text + blank, " ") <= width)
            size = 0;
        else if (!out->columns && !text[size = blank + strcspn(text + blank, " ")])
            break;
        put_styled(out, style, arena_copy(text, size));
        text += size + strspn(text + size, " ");
        begin_line(out, out->indent);
    }
    put_styled(out, style, text);
}

void terminal_put(struct output *out, enum style style, const char *text) {
    enum { HANG = 4 };
    size_t indent = strspn(text, " ") + HANG;
    if (!out->column)
        out->indent = indent < terminal_width(out) / 2 ? indent : terminal_width(out) / 2;
    put_wrapped(out, style, text_printable(text), out->columns);
}

void terminal_line(struct output *out, enum style style, const char *text) {
    terminal_put(out, style, text);
    begin_line(out, 0);
}

void terminal_blank_line(struct output *out) {
    begin_line(out, 0);
}

void terminal_paragraph(struct output *out, enum style label_style, const char *label,
                        const char *text) {
    terminal_put(out, label_style, label);
    out->indent = out->column <= 2 * terminal_width(out) / 3 ? out->column : out->indent;
    put_wrapped(out, STYLE_PLAIN, text_printable(text), terminal_width(out));
    begin_line(out, 0);
}
