#include "render/render.h"

#include <strings.h>

#include "base/fail.h"
#include "base/text.h"

static const struct {
    const char *name;
    renderer *render;
} formats[] = {
    {"text", render_text},   {"markdown", render_markdown}, {"sarif", render_sarif},
    {"junit", render_junit}, {"github", render_github},     {"json", render_json},
    {"html", render_html},   {"folded", render_folded},
};

const char *renderer_names(void) {
    const char *names = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names = text_join(names, ", ", formats[i].name);
    return names;
}

renderer *renderer_named(const char *format) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].name, format ? format : "text") == 0)
            return formats[i].render;
    fail("unknown format '%s'; the formats are %s", format, renderer_names());
}
